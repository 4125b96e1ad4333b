"""What a comparison found, as stored in files of kind `comparison`."""

from typing import Literal

from pydantic import BaseModel, computed_field

from chatcheck.base.language import stored

KIND = "comparison"


class Turn(BaseModel):
    role: str
    content: str


class Change(BaseModel):
    """A check, case, figure or setting, before and now."""

    name: str
    old: str | float
    new: str | float
    unit: str = ""
    note: str = ""
    regression: bool = False
    group: str = ""
    """A case's priority and category."""
    cases: int = 0
    """How many cases a pass rate is of."""
    reading: str = ""
    """Of a pass rate whose cases turned: whether that may be chance."""
    outcomes: list[str] = []
    """Of two answers: the old outcome and the new."""
    history: list[Turn] = []


class RunName(BaseModel):
    file: str = ""
    label: str = ""
    created: str = ""
    model: str = ""


class Likeness(BaseModel):
    """Whether the same model seems to have answered both runs."""

    verdict: Literal["same", "different", "unknown"]
    reason: str


class Comparison(BaseModel):
    old: RunName = RunName()
    new: RunName = RunName()
    likeness: Likeness = Likeness(verdict="unknown", reason=stored("a run has no fingerprint"))
    expect_change: bool = False
    compared: int = 0
    """How many checks, cases or levels both runs had."""
    not_compared: int = 0
    lost: list[Change] = []
    """The cases that passed and now don't, the most important first."""
    groups: list[Change] = []
    """The pass rates by priority and category."""
    gate_shut: bool = False
    """Whether the new run is an evaluation whose gate failed."""
    newly_failing: list[Change] = []
    no_longer_exercised: list[Change] = []
    fixed: list[Change] = []
    other_changes: list[Change] = []
    clients: list[Change] = []
    """Whether each client will work, changed or not."""
    pass_rates: list[Change] = []
    figures: list[Change] = []
    shifts: list[Change] = []
    """The large changes in how long replies and thoughts are, and in how many are cut off."""
    answers: list[Change] = []
    """The cases whose verdict turned, lost ones first. The note is the input."""
    settings: list[Change] = []
    problems: list[str] = []
    """Why the comparison can't vouch for the new run."""

    @computed_field  # type: ignore[prop-decorator]
    @property
    def regressions(self) -> list[str]:
        changes = [*self.lost, *self.newly_failing, *self.no_longer_exercised]
        changes += [*self.clients, *self.pass_rates, *self.figures]
        return list(dict.fromkeys(change.name for change in changes if change.regression))

    @property
    def change_is_missing(self) -> bool:
        return self.expect_change and self.likeness.verdict == "same"

    @computed_field  # type: ignore[prop-decorator]
    @property
    def exit_status(self) -> int:
        if self.regressions or self.change_is_missing:
            return 1
        return 2 if self.problems else 0
