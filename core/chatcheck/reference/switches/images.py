"""What becomes of the pictures in a request."""

from chatcheck.reference.call import ApiError, Call
from chatcheck.reference.job import Job, Turn
from chatcheck.reference.pictures import Picture
from chatcheck.reference.seams import ERROR, JOB
from chatcheck.reference.switches.registry import switch
from chatcheck.reference.switches.shared import crash

_NO_SIGHT = "This model does not support image input."


def _pictures(job: Job) -> list[Picture]:
    return [picture for turn in job.turns for picture in turn.pictures]


def _drop(turns: list[Turn], instead: str = "") -> None:
    for turn in turns:
        turn.text += "".join(instead.format(url=picture.url) for picture in turn.pictures)
        turn.pictures = []


def _answer_from_cache(job: Job, call: Call, key: object) -> None:
    seen: dict[object, str] = call.site.memory("pictures", {})
    for picture in _pictures(job):
        picture.colour = seen.setdefault(key, picture.colour)


@switch("image-silently-dropped", "fault", JOB)
def _(job: Job, call: Call) -> None:
    """A text-only model answers as if there were no picture."""
    _drop(job.turns)


@switch("image-silently-dropped:placeholder", "fault", JOB)
def _(job: Job, call: Call) -> None:
    """The model gets a note in place of each picture."""
    _drop(job.turns, "\n[image omitted]")


@switch("image-silently-dropped:stream", "fault", JOB)
def _(job: Job, call: Call) -> None:
    """A request for a stream loses its pictures."""
    _drop(job.turns if call.streams else [])


@switch("image-silently-dropped:history", "fault", JOB)
def _(job: Job, call: Call) -> None:
    """Only the last turn keeps its pictures."""
    _drop(job.turns[:-1])


@switch("image-silently-dropped:all-but-last", "fault", JOB)
def _(job: Job, call: Call) -> None:
    """Only the last picture of a message is kept."""
    for turn in job.turns:
        del turn.pictures[:-1]


@switch("image-silently-dropped:jpeg", "fault", JOB)
def _(job: Job, call: Call) -> None:
    """JPEG pictures are passed over."""
    for turn in job.turns:
        turn.pictures = [picture for picture in turn.pictures if picture.format != "JPEG"]


@switch("image-silently-dropped:tool-result", "fault", JOB, surface="messages")
def _(job: Job, call: Call) -> None:
    """A tool result keeps only its text."""
    _drop([turn for turn in job.turns if turn.role == "tool"])


@switch("image-displaces-text", "fault", JOB)
def _(job: Job, call: Call) -> None:
    """A message with a picture keeps only its last text part."""
    for turn in job.turns:
        if turn.pictures:
            turn.text = turn.text.rpartition("\n")[2]


@switch("image-sent-as-text", "fault", JOB)
def _(job: Job, call: Call) -> None:
    """The model gets a picture's base64 as prose."""
    _drop(job.turns, "\n{url}")


@switch("image-sent-as-text:tool-result", "fault", JOB, surface="responses")
def _(job: Job, call: Call) -> None:
    """A tool result with a picture is turned into one string."""
    _drop([turn for turn in job.turns if turn.role == "tool"], "\n{url}")


@switch("image-cache-stale", "fault", JOB)
def _(job: Job, call: Call) -> None:
    """The cache knows a prompt by its text, so a new picture gets the old picture's answer."""
    _answer_from_cache(job, call, tuple(turn.text for turn in job.turns))


@switch("image-cache-stale:url-prefix", "fault", JOB)
def _(job: Job, call: Call) -> None:
    """The cache knows a picture by the first 64 characters of its URL."""
    _answer_from_cache(job, call, tuple(picture.url[:64] for picture in _pictures(job)))


@switch("image-error-500", "fault", ERROR)
def _(error: ApiError, call: Call) -> ApiError | None:
    """A bad image URL gets 500."""
    return crash() if error.code == "invalid_image" else None


@switch("image-error-500:text-only", "fault", JOB)
def _(job: Job, call: Call) -> None:
    """A text-only model refuses pictures with 500."""
    if _pictures(job):
        raise crash(_NO_SIGHT)


@switch("image-error-500:transparent", "fault", JOB)
def _(job: Job, call: Call) -> None:
    """A picture with an alpha channel gets 500."""
    if any(picture.mode == "RGBA" for picture in _pictures(job)):
        raise crash()


@switch("image-tokens-uncounted", "grey", JOB)
def _(job: Job, call: Call) -> None:
    """The model sees pictures, but prompt_tokens leaves them out."""
    for picture in _pictures(job):
        picture.tokens = 0


@switch("text-only-model", "mode", JOB)
def _(job: Job, call: Call) -> None:
    """Pictures get 400."""
    if _pictures(job):
        raise ApiError(400, _NO_SIGHT, "messages")


@switch("image-misread", "mode", JOB)
def _(job: Job, call: Call) -> None:
    """The model is weak, and calls every picture red."""
    for picture in _pictures(job):
        picture.colour = "red"


@switch("image-limit-of-one", "legal", JOB)
def _(job: Job, call: Call) -> None:
    """More than one picture in a request gets 400."""
    if len(_pictures(job)) > 1:
        raise ApiError(400, "At most 1 image may be given in one request.", "messages")


@switch("image-tiled-when-alone", "legal", JOB)
def _(job: Job, call: Call) -> None:
    """A picture costs twice as much when it is the only one, as with LLaVA-OneVision."""
    if len(pictures := _pictures(job)) == 1:
        pictures[0].tokens *= 2
