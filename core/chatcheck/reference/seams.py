"""Where switches can act, in the order in which a call passes them."""

from collections.abc import Iterator

from chatcheck.reference.call import ApiError, Call, Json, Response, Seam
from chatcheck.reference.job import Job
from chatcheck.reference.limits import Choice
from chatcheck.reference.parrot import Draft

Vectors = list[list[float]]

ARRIVAL = Seam[Call]()  # any request, before routing and auth
MODELS = Seam[Json]()  # the model list
SENT = Seam[Json]()  # a copy of a Responses or Messages request, before its translation
REQUEST = Seam[Json]()  # a copy of the request in the chat form, after auth and before validation
JOB = Seam[Job]()  # what is to be generated
DRAFT = Seam[Draft]()  # what the model would write, before the cap and stop strings
CHOICE = Seam[Choice]()  # what is left after them
USAGE = Seam[Json]()
REPLY = Seam[Json]()  # a whole chat reply
CHUNKS = Seam[Iterator[Json]]()  # a streamed one
CHUNK = Seam[Json]()  # each of its chunks
BODY = Seam[Json]()  # a whole chat reply and a chunk alike
RESULT = Seam[Json]()  # a finished Responses or Messages reply, whole or about to be streamed
STEPS = Seam[Iterator[Json]]()  # the events of its stream
STEP = Seam[Json]()  # each of them, with its sequence number if it gets one
EVENTS = Seam[Iterator[bytes]]()  # a stream's server-sent events, [DONE] included
EMBEDDING_REQUEST = Seam[Json]()  # a copy of a request to /v1/embeddings
VECTORS = Seam[Vectors]()  # a vector for each of its inputs
EMBEDDINGS = Seam[Json]()  # its reply
COMPLETION_REQUEST = Seam[Json]()  # a copy of a request to /v1/completions
COMPLETION = Seam[Json]()  # its whole reply and a chunk alike
ERROR = Seam[ApiError]()  # a refusal
RESPONSE = Seam[Response]()  # anything, on its way out
