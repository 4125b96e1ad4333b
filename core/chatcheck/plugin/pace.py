"""The endpoint's speed, so that a long run can say what it will take."""

from chatcheck.api_client.speed import Speed, speed_of
from chatcheck.plugin.run import Run


def pace_of(run: Run) -> Speed:
    if run.result.endpoint.embedded:
        return Speed()
    return run.store.once("pace", "", lambda: speed_of(run.client))
