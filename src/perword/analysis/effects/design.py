"""What an experiment's columns mean, and how its reading times are to be predicted."""

from dataclasses import dataclass

from perword.corpus.roles import TIMES
from perword.errors import PerwordError, require_choice, whole_number
from perword.stats import INFERENCES, Expression, Formula

MOST_WORDS = 20


@dataclass(frozen=True)
class Design:
    """The options of `perword.effects`, which describes them. None asks for the default."""

    item: str = "item"
    condition: str = "condition"
    baseline: str | None = None
    construction: str | None = None
    critical: str | None = None
    region: str | None = None
    after: int = 2
    where: str | None = None
    convert: tuple[str, ...] = ()
    measure: str | None = None
    fillers: str | None = None
    lags: int = 3
    controls: str | None = None
    inference: str = "auto"

    def __post_init__(self) -> None:
        if self.critical and self.region:
            raise PerwordError("Give --critical or --region, not both.")
        for name in ("after", "lags"):
            number = whole_number(f"--{name}", getattr(self, name), 0, MOST_WORDS)
            object.__setattr__(self, name, number)
        require_choice("inference", self.inference, INFERENCES)
        if self.measure is not None:
            require_choice("measure", self.measure, TIMES)
        for condition in filter(None, [self.where, self.fillers]):
            Expression.parse(condition)
        if self.controls:
            Formula.parse(f"rt ~ {self.controls}")
