"""What the rules of one side must achieve."""

from dataclasses import dataclass

from services.rules.paper import Side
from services.rules.refined.settings import SelectionSettings


@dataclass(frozen=True)
class Aim:
    sign: int
    """1 for easy and -1 for difficult, so that more of `sign * accuracy` is always stronger."""
    overall: float
    """The model's accuracy on all subjects."""
    bar: float
    """The accuracy that the subjects added by each rule must reach."""
    share: float | None
    """Null where the user set the bar, and as many subjects as reach it are wanted."""
    settings: SelectionSettings

    @classmethod
    def of(cls, side: Side, overall: float, settings: SelectionSettings) -> "Aim":
        if side == "easy":
            wanted, least = settings.easy_accuracy, overall + min(settings.margin, (1 - overall) / 3)
            return cls(1, overall, max(least, wanted or 0), settings.share if wanted is None else None, settings)
        wanted, most = settings.difficult_accuracy, overall - settings.margin
        bar = most if wanted is None else min(most, wanted)
        return cls(-1, overall, bar, settings.share if wanted is None else None, settings)

    def reached_by(self, accuracy: float) -> bool:
        return self.sign * (accuracy - self.bar) >= 0

    def balanced(self, subjects: float, right: float, events: float, true_positives: float) -> bool:
        if self.settings.balance is None:
            return True
        if not 0 < events < subjects:
            return False
        tpr, tnr = true_positives / events, (right - true_positives) / (subjects - events)
        return abs(tpr - tnr) <= self.settings.balance * max(tpr, tnr)
