import base64
import io

import pytest
import requests
from PIL import Image

from chatcheck.reference import running


@pytest.fixture(scope="session")
def sound():
    with running() as server:
        yield server


@pytest.fixture
def post():
    """Sends a chat request with plain requests, so that no code of the client is involved."""

    def send(server, prompt="Hello there.", timeout=30, **fields):
        body = {"model": "parrot", "messages": [{"role": "user", "content": prompt}], **fields}
        url = f"{server.url}/chat/completions"
        return requests.post(url, json=body, stream=fields.get("stream") is True, timeout=timeout)

    return send


@pytest.fixture(scope="session")
def red_png():
    """In base64."""
    Image.new("RGB", (64, 64), "red").save(file := io.BytesIO(), "PNG")
    return base64.b64encode(file.getvalue()).decode()
