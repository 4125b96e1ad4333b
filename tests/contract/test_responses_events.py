import pytest

from chatcheck.invariants import responses
from chatcheck.probing import OPEN_RESPONSES, holds, report, server_checks, surfaces

pytestmark = server_checks("contract", "audit", surfaces=["responses"], source=OPEN_RESPONSES)


@pytest.fixture
def answers(request, chat):
    surfaces.vary_the_replies(chat)
    return request.getfixturevalue("journal").valid


def test_responses_events_are_named(answers):
    """Each event has an `event:` line that equals its `type`. Clients go by one or the other."""
    holds(responses.events_are_named, answers)


def test_responses_stream_opens_and_ends(answers):
    """A stream runs from response.created to one last event, which fits its status. The SDK raises
    on any other first event, and Codex waits for the last."""
    holds(responses.opens_and_ends, answers)


@report("Blaizzy/mlx-vlm/pull/494")
def test_responses_events_are_numbered(answers):
    """sequence_number rises from event to event. Typed clients require it, and resume by it."""
    holds([responses.sequence_rises, responses.sequence_is_given], answers)


@report("ggml-org/llama.cpp/issues/20607")
def test_responses_events_name_their_item(answers):
    """item_id, output_index and content_index say where each event belongs. The SDK's stream helper
    raises without them, or joins the wrong texts."""
    holds(responses.events_are_located, answers)


@report("BerriAI/litellm/issues/22102")
def test_responses_items_open_and_close(answers):
    """Each item and part is announced before its deltas, and closed after them. Clients drop text
    for an unknown item, and Codex takes only closed ones."""
    holds([responses.items_open_and_close, responses.texts_are_closed], answers)


def test_responses_deltas_add_up(answers):
    """An item's deltas add up to the item that closes them. Otherwise users read one answer, and
    the history holds another."""
    holds(responses.deltas_add_up, answers)


@report("QuantumNous/new-api/issues/4362")
def test_responses_last_event_holds_the_items(answers):
    """The last event holds the items that were streamed, with the same ids. The SDK's final
    response comes from it, and a result must name the call_id that the server knows."""
    holds(responses.last_event_holds_the_items, answers)


def test_responses_status_and_ids_are_sound(answers):
    """An incomplete response gives its reason, a completed one holds only finished items, and ids
    and times are usable. Clients decide by these whether to go on."""
    holds([responses.status_is_consistent, responses.ids_and_time_are_sound], answers)
