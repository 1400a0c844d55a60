"""Encodes outcomes, putting an error in the place of one that is too big or is not JSON."""

from collections.abc import Callable
from functools import partial

from msgspec import UNSET

from debugserver.core.jobs import Job
from debugserver.protocol.errors import CommandError, failure
from debugserver.protocol.limits import MAX_REPLY_BYTES
from debugserver.protocol.messages import encode, reply

# Enough for the error that stands in for a result that did not fit.
_ERROR_BYTES = 512


def encode_reply(job: Job, outcomes: list[object]) -> bytes | None:
    """None where the job held only notifications."""
    room = MAX_REPLY_BYTES
    if job.is_batch:
        room -= job.size + _ERROR_BYTES * len(job.calls)
    replies = []
    for call, outcome in zip(job.calls, outcomes, strict=True):
        if call.id is not UNSET:
            replies.append(encode_outcome(partial(reply, call.id), outcome, room))
            room -= len(replies[-1])
    if not replies:
        return None
    return b"[%b]" % b",".join(replies) if job.is_batch else replies[0]


def encode_outcome(wrap: Callable[[object], object], outcome: object, room: int) -> bytes:
    try:
        encoded = encode(wrap(outcome))
    except Exception as error:
        return encode(wrap(failure("command_failed", "The command ran, but its reply is not JSON", error)))
    if len(encoded) <= max(room, _ERROR_BYTES):
        return encoded
    message = (
        f"The command ran, but its result of {len(encoded):,} bytes does not fit in a reply, which holds "
        f"{MAX_REPLY_BYTES >> 20} MiB. Ask for less at a time."
    )
    return encode(wrap(CommandError("limit", message)))
