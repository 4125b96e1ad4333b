import pytest


@pytest.fixture
def receiver(start_stub):
    """A webhook's far end, whose URL holds a secret."""

    def respond(request):
        server.events.append(request.json)
        return server.status, request.path.encode(), {"Location": request.path}

    server = start_stub(respond)
    server.events, server.status, server.secret = [], 200, "T0kenInThePath"
    server.url = f"{server.origin}/hooks/{server.secret}"
    return server
