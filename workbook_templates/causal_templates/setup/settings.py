"""A Setup sheet after reading."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from causal_engine.findings import Finding, InputError
from causal_templates.setup.fields import FIELDS, Kind


@dataclass(frozen=True)
class Settings:
    """The value of each field, under the engine's name for it; None where it is blank."""

    kind: Kind
    data: str = "Data"
    outcome: str = ""
    treatment: str = ""  # Campaign
    dose: str = ""  # Budget and Pricing
    features: tuple[str, ...] = ()
    control: str | None = None
    by: str | None = None
    id: str | None = None
    unit: str | None = None
    randomised: bool = False
    goal: str = "raise"
    dose_is: str = "spend"
    period: str = "period"
    value: float | None = None
    cost: float = 0.0
    unit_cost: float | None = None
    budget: float | None = None
    spend: str = "at_most"
    holdout: float = 0.0
    ladder: tuple[float, ...] = ()
    step: float | None = None
    max_move: float | None = None
    cautious: bool = False
    currency: str = ""
    offers: str | None = None
    limits: str | None = None
    rows: str | None = None
    graph: str | None = None
    blanks: str | None = None
    threshold: float | None = None
    learner: str = "auto"
    shape: str = "auto"
    method: str = "auto"
    seed: int = 0
    # Addresses such as "Setup!B6": by field name, and for ticked features by header.
    cells: Mapping[str, str] = field(default_factory=dict, compare=False)
    feature_cells: Mapping[str, str] = field(default_factory=dict, compare=False)

    def named(self, holds: str) -> dict[str, str]:
        """What the filled "table" or "column" fields name, by field."""
        names = (name for name, spec in FIELDS[self.kind].items() if spec.holds == holds)
        return {name: getattr(self, name) for name in names if getattr(self, name)}

    @property
    def tables(self) -> dict[str, str]:
        """The sheets, Tables and ranges that a run reads, by field."""
        return self.named("table")

    def mistake(self, name: str, message: str, remedy: str = "") -> InputError:
        """An error that points to the cell of the field `name`."""
        return refusal(Finding("error", self.cells.get(name, "Setup"), message, remedy))


def refusal(mistake: Finding) -> InputError:
    """An error whose text opens with the cell to mend."""
    return InputError(f"{mistake.column}: {mistake.message}", mistake.remedy, mistake.column)
