"""The user's own tests and cases: they belong to a release, and the demo can't vouch for them."""

import pytest

from chatcheck.base.errors import ChatcheckError
from chatcheck.plugin.collection import is_own
from chatcheck.plugin.run import ONLY_THE_DEMO, current_run


def pytest_itemcollected(item: pytest.Item) -> None:
    if is_own(item) or not item.get_closest_marker("slow"):
        item.add_marker("release")


@pytest.hookimpl(tryfirst=True)
def pytest_runtest_setup(item: pytest.Item) -> None:
    unasked = current_run(item.config).result.endpoint.embedded and not item.config.option.chat_demo
    asks = "api_client" in getattr(item, "fixturenames", ())
    if unasked and asks and is_own(item) and not item.get_closest_marker("recorded"):
        raise ChatcheckError(ONLY_THE_DEMO)
