"""Messages as the protocol frames them: a `Content-Length` header, a blank line, and JSON."""

import contextlib
import itertools
import json
import os
import threading
from collections.abc import Iterator
from typing import Any

Message = dict[str, Any]

_LONGEST_MESSAGE = 2**24


class Wire:
    def __init__(self) -> None:
        """It takes over standard input and output, so that nothing else can write between two messages."""
        self._input, self._output = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
        os.dup2(2, 1)
        self._lock = threading.Lock()
        self._numbers = itertools.count(1)

    def requests(self) -> Iterator[Message]:
        """Until the input ends. It raises `ValueError` at what is no message."""
        length = -1
        while line := self._input.readline(1024):
            name, _, value = line.partition(b":")
            if name.lower() == b"content-length":
                length = int(value)
            elif not line.strip():
                if not 0 <= length <= _LONGEST_MESSAGE:
                    raise ValueError("a message has no Content-Length, or is too long")
                message, length = json.loads(self._input.read(length)), -1
                if not isinstance(message, dict):
                    raise ValueError("a message is not a JSON object")
                if message.get("type") == "request":
                    yield message

    def respond(self, request: Message, body: Message | None) -> None:
        self._respond(request, success=True, **({} if body is None else {"body": body}))

    def refuse(self, request: Message, text: str) -> None:
        # `format` would take braces for variables.
        error = {"id": 1, "format": "{text}", "variables": {"text": text}} if "{" in text else {"id": 1, "format": text}
        self._respond(request, success=False, message=text, body={"error": error})

    def event(self, name: str, **body: Any) -> None:
        self._send(type="event", event=name, body=body)

    def _respond(self, request: Message, **fields: Any) -> None:
        self._send(type="response", request_seq=request.get("seq", 0), command=request.get("command", ""), **fields)

    def _send(self, **message: Any) -> None:
        with self._lock, contextlib.suppress(OSError):  # The editor has gone, and its input is about to end.
            data = json.dumps({"seq": next(self._numbers), **message}).encode()
            self._output.write(b"Content-Length: %d\r\n\r\n%b" % (len(data), data))
            self._output.flush()
