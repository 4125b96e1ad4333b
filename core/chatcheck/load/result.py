"""What a load run measured: the content of a result file of kind `bench`."""

from typing import Any, Literal

from pydantic import BaseModel, Field

from chatcheck.base.language import stored
from chatcheck.load.objectives import Limits
from chatcheck.results import RunHeader

KIND = "bench"
METRIC_NAMES = {
    "ttft_ms": stored("time to first token"),
    "first_answer_ms": stored("time to first answer token"),
    "tpot_ms": stored("time per output token"),
    "gap_ms": stored("gap between chunks"),
    "latency_ms": stored("latency"),
    "connect_ms": stored("time to connect"),
    "error_rate": stored("error rate"),
}


class Spread(BaseModel):
    """Percentiles of a time in milliseconds. They are null when there is no sample."""

    count: int = 0
    p50: float | None = None
    p90: float | None = None
    p99: float | None = None
    too_few: list[str] = []
    """The percentiles that rest on too few samples to be trusted."""


class Figures(BaseModel):
    """The requests of one stretch of time. Failed ones count as errors and in nothing else."""

    seconds: float = 0
    requests: int = 0
    errors: int = 0
    error_rate: float = 0
    errors_by_cause: dict[str, int] = {}
    error_examples: dict[str, str] = {}
    ttft_ms: Spread = Spread()
    first_answer_ms: Spread = Spread()
    tpot_ms: Spread = Spread()
    gap_ms: Spread = Spread()
    latency_ms: Spread = Spread()
    connect_ms: Spread = Spread()
    requests_per_second: float = 0
    tokens_per_second: float = 0
    goodput_per_second: float = 0
    prompt_tokens: int = 0
    completion_tokens: int = 0
    tokens_estimated: bool = False


class Level(Figures):
    concurrency: int
    """As asked for or, at a fixed arrival rate, the most requests that were in flight."""
    rate: float | None = None
    complete: bool = True
    """False if the run was interrupted here, or had too few requests to fill the level."""
    misses: list[str] = []
    """Each objective that was missed, with the figure and the limit."""
    client_bottleneck: bool = False
    warnings: list[str] = []

    @property
    def load(self) -> int | float:
        return self.rate or self.concurrency

    @property
    def name(self) -> str:
        return f"{self.rate:g} requests/s" if self.rate else f"concurrency {self.concurrency}"

    @property
    def meets_objectives(self) -> bool:
        return self.complete and self.requests > 0 and not self.misses


class Window(BaseModel):
    """The requests that ended in one slice of a soak. Times are medians."""

    end_seconds: float
    requests: int
    errors: int
    ttft_ms: float | None = None
    tpot_ms: float | None = None
    latency_ms: float | None = None


class Trend(BaseModel):
    """One metric, early and late in a soak."""

    metric: str
    early: float
    late: float
    drifted: bool


class Soak(BaseModel):
    verdict: Literal["steady", "drift", "inconclusive"]
    trends: list[Trend]
    windows: list[Window]


class BenchResult(RunHeader):
    """Its `usage` is everything that was sent, warm-up and failures included."""

    endpoint: dict[str, str | None] = Field(default_factory=dict)
    workload: dict[str, Any] = Field(default_factory=dict)
    objectives: Limits = Limits()
    levels: list[Level]
    highest_level: int | float | None = None
    """The highest concurrency or rate that met the objectives, as did all below it."""
    soak: Soak | None = None
    interrupted: bool = False
    outage: str = ""
    """Why even a minimal request failed in the end, if it did. That was in the last level."""
    server_died: bool = False
    """Whether that was the server's doing, under load, and no matter of key, credit or quota."""
    warnings: list[str] = Field(default_factory=list)

    @property
    def exit_status(self) -> int:
        """A sweep is meant to find a level that misses, so it fails only if its lowest does."""
        if self.outage:
            return 1 if self.server_died or any(lv.misses for lv in self.levels[:-1][:1]) else 2
        soak = self.soak.verdict if self.soak else "steady"
        if soak == "drift" or (self.levels and self.levels[0].misses):
            return 1
        undecided = self.interrupted or soak == "inconclusive"
        return 2 if undecided or not self._measured else 0

    @property
    def shortfall(self) -> str:
        stopped = "it was interrupted" if self.interrupted else self.outage
        return self._shortfall(stopped, tested=self._measured)

    @property
    def _measured(self) -> bool:
        return any(level.requests > level.errors for level in self.levels)
