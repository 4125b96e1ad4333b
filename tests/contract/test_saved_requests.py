"""Every file in test_data/requests is a check. `chatcheck replay --save` writes them."""

import pytest

from chatcheck.probing import params, saved, server_checks

pytestmark = server_checks("contract")


@pytest.mark.parametrize("request_file", params.saved_request_params())
def test_saved_request(endpoint, request_file):
    """A request that once showed a fault shows it no more. Real clients have sent it."""
    saved.expect_mended(endpoint, request_file)
