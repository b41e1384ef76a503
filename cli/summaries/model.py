"""An AutoReg model: how far off it is on held-out subjects, then its formula."""

import re

from cli.options import Json
from cli.summaries.study import percent, print_left_out, print_study
from cli.terminal import heading, say, table

_BEFORE_A_TERM = re.compile(r"\n| (?=[+-] [\d.e+-]+ \* )")


def print_model(model: Json) -> None:
    held_out = model["held_out"]
    print_study(model)
    heading(f"Held-out: the whole method was run again without the {held_out['subjects']:,} subjects who judge it")
    rivals = {"least squares": model["stages"][0], f"black box ({model['black_box']['name']})": model["black_box"]}
    table(
        ["Model", "RMSE", "95% CI", "Mean absolute error", "R2"],
        [_row("formula", held_out), *(_row(name, figures) for name, figures in rivals.items())],
    )
    say()
    say(
        f"The formula's 95% prediction intervals held {percent(held_out['coverage'])} of those subjects' outcomes. "
        f"In-sample, which flatters it, its RMSE is {model['in_sample']['rmse']:.4g}."
    )
    heading("The formula")
    for place, line in enumerate(_BEFORE_A_TERM.split(model["formula"])):
        say(line, indent=5 if place else 1, style="cyan")
    say()
    say("Its terms are associations, not effects of treatment.")
    print_left_out(model["study"])


def _row(name: str, figures: Json) -> list[str]:
    interval = "-".join(f"{limit:.4g}" for limit in figures.get("rmse_interval", ()))
    return [name, f"{figures['rmse']:.4g}", interval, f"{figures['mae']:.4g}", f"{figures['r2']:.3f}"]
