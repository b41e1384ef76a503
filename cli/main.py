"""The `casewise` command. A command imports what it needs when it runs, so that `--help` answers at once."""

import typer

from cli import analyses, database, demo, keys, serve, stored
from cli.failures import reported

app = typer.Typer(
    help="Tells the owner of a clinical prediction model for whom it can be trusted.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)

CLIENTS = (demo.demo, analyses.analyze, analyses.autoreg, stored.score, stored.report, demo.synthetic)
for command in (*CLIENTS, serve.serve, serve.worker, database.migrate, database.backup):
    app.command()(command)
app.add_typer(keys.app, name="keys")


def main() -> None:
    with reported():
        app()


if __name__ == "__main__":
    main()
