"""The sources of credentials, whose readings are withheld. Files that hold them are in `files`."""

import base64
import re
from typing import Any

from debugserver.recording.inputs.plain import thaw
from debugserver.recording.inputs.privacy import PLACEHOLDER
from debugserver.recording.inputs.tape import Input, InputCall, Secret, give_up, run_anyway

_PROMPT = re.compile(r"pass(word|phrase)|(access|api|auth|licen[cs]e)[ _-]?(key|token)", re.IGNORECASE)


def typed_password(call: InputCall, plain: Any) -> Secret:
    return Secret("a password that was typed", PLACEHOLDER, [thaw(plain)], may_encrypt=False)


def if_prompt_asks_for_one(call: InputCall, plain: Any) -> Secret | None:
    is_asked = _PROMPT.search(str(call.argument(0, "", "")))
    return typed_password(call, plain) if is_asked else None


def _token(call: InputCall, token: bytes) -> Secret:
    spellings: list[str | bytes] = [token, token.hex(), base64.urlsafe_b64encode(token).rstrip(b"=")]
    return Secret("a token from `secrets`", bytes(len(token)), spellings)


INPUTS = [
    Input("getpass", "getpass", stand_in=give_up, waits=lambda call: float("inf"), secret=typed_password, since=3),
    Input("secrets", "token_bytes", stand_in=run_anyway, secret=_token, since=3),
]
