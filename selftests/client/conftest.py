import socket

import pytest

from selftests.stub import said


@pytest.fixture
def closed_port():
    with socket.socket() as bound:  # bound and not listening, so nobody else can take it
        bound.bind(("127.0.0.1", 0))
        yield bound.getsockname()[1]


@pytest.fixture
def stub(start_stub):
    """`stub(respond)` serves a plain reply wherever `respond` gives None."""

    def start(respond=lambda request: None, tls=None):
        return start_stub(lambda request: respond(request) or said("你好"), tls)

    return start
