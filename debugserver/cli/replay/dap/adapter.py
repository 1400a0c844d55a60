"""A method for each request. They are answered in order, but one that cancels is heard at once."""

import contextlib
import json
import math
import os
import queue
import re
import sys
import threading
from collections.abc import Iterator
from pathlib import Path
from time import perf_counter
from typing import Any, get_args

from debugserver.cli.replay.dap.sources import Sources, filled_in
from debugserver.cli.replay.dap.wire import Message, Wire
from debugserver.inspection.query.syntax import parse_path
from debugserver.protocol.display import show_value
from debugserver.protocol.errors import CommandError
from debugserver.protocol.ids import format_id
from debugserver.recording.file.folders import newest_run
from debugserver.replay.queries.expressions import Expression
from debugserver.replay.queries.hits import LineHit
from debugserver.replay.stepping import values
from debugserver.replay.stepping.cursor import Arrival, Breakpoint, Cursor
from debugserver.replay.stepping.steps import Watch
from debugserver.replay.workers.run import Run
from debugserver.replay.workers.work import Cancelled, Work

_THREAD = 1
_QUIET_SECONDS = 0.3
_INTERRUPTIONS = ("cancel", "pause", "disconnect", "terminate")
_FEATURES = """ConfigurationDoneRequest StepBack ConditionalBreakpoints LogPoints DataBreakpoints EvaluateForHovers
    ExceptionInfoRequest CancelRequest TerminateRequest""".split()  # noqa: SIM905
# Whether each goes forwards, and how many calls deeper it may stop. None is for one that stops only at a breakpoint.
_MOVES: dict[str, tuple[bool, float | None]] = {
    "next": (True, 0),
    "stepIn": (True, math.inf),
    "stepOut": (True, -1),
    "stepBack": (False, 0),
    "continue": (True, None),
    "reverseContinue": (False, None),
}


class Adapter:
    def __init__(self) -> None:
        self._wire = Wire()
        self._requests: queue.SimpleQueue[Message | None] = queue.SimpleQueue()
        self._client: Message = {}
        self._closing = contextlib.ExitStack()
        self._cursor: Cursor | None = None
        self._is_configured = self._is_over = False
        self._cancelled: set[object] = set()
        """The numbers of requests."""
        self._newest: object = None
        self._work = Work(lambda: False)
        self._asked: dict[str, tuple[Message, list[tuple[int, Message]]]] = {}
        """For each file: its source, and each breakpoint with its id."""
        self._ids: dict[Breakpoint, int] = {}
        self._count = 0
        self._addresses: list[values.Address] = []

    def serve(self) -> None:
        threading.Thread(target=self._read, daemon=True).start()
        with self._closing:
            while (request := self._requests.get()) is not None and request.get("command") != "disconnect":
                with self._working(request):
                    self._answer(request)
            self._closing.close()
            if request is not None:
                self._wire.respond(request, None)

    def _read(self) -> None:
        try:
            for request in self._wire.requests():
                if request.get("command") not in _INTERRUPTIONS:
                    self._newest = request.get("seq") if request.get("command") in (*_MOVES, "launch") else self._newest
                else:
                    given = request.get("arguments") or {}
                    self._cancelled.add(str(given.get("requestId") or given.get("progressId") or self._newest))
                self._is_over |= request.get("command") == "disconnect"
                self._requests.put(request)
        except (ValueError, AttributeError) as error:
            print(f"tecs-replay: the editor sent what is not the Debug Adapter Protocol: {error}", file=sys.stderr)
        finally:
            self._is_over = True
            self._requests.put(None)

    @contextlib.contextmanager
    def _working(self, request: Message) -> Iterator[None]:
        name, began, is_shown = str(request.get("seq")), perf_counter(), False

        def report(done: int, total: int, text: str) -> None:
            nonlocal is_shown
            if self._client.get("supportsProgressReporting") and perf_counter() - began > _QUIET_SECONDS:
                state = {
                    "progressId": name,
                    "message": text,
                    "percentage": min(100, max(0, 100 * done // max(1, total))),
                }
                start = {"title": "Replaying", "cancellable": True, "requestId": request.get("seq")}
                self._wire.event(
                    "progressUpdate" if is_shown else "progressStart", **state, **({} if is_shown else start)
                )
                is_shown = True

        self._work = Work(lambda: self._is_over or name in self._cancelled, report)
        try:
            yield
        finally:
            if is_shown:
                self._wire.event("progressEnd", progressId=name)

    def _answer(self, request: Message) -> None:
        command = str(request.get("command"))
        method = getattr(self, "on_" + re.sub(r"[A-Z]", lambda capital: f"_{capital[0].lower()}", command), None)
        try:
            if command in _MOVES:
                self._move(request, *_MOVES[command])
                return
            if method is None:
                raise CommandError("not_supported", f"A replay does not support {command}. It can only be read.")
            self._wire.respond(request, method(request.get("arguments") or {}))
        except Cancelled:
            self._wire.refuse(request, "cancelled")
        except CommandError as refusal:
            self._wire.refuse(request, refusal.message)
        except (LookupError, TypeError, ValueError, AttributeError) as error:
            self._wire.refuse(request, f"The arguments of {command} are missing or wrong: {error!r}")
        else:
            self._after(command)

    def _after(self, command: str) -> None:
        if command == "initialize":
            self._wire.event("initialized")
        elif command == "terminate":
            self._wire.event("terminated")
        elif command == "launch":
            for each in (each for _, asked in self._asked.values() for each in self._place(asked)):
                self._wire.event("breakpoint", reason="changed", breakpoint=each)
        if command in ("launch", "configurationDone") and self._is_configured and self._cursor is not None:
            self._stop(Arrival(self._cursor.last, "exception" if self._cursor.crash else "end"))

    @property
    def cursor(self) -> Cursor:
        if self._cursor is None:
            raise CommandError("not_recorded", "No recording is open. Send launch first.")
        return self._cursor

    @property
    def sources(self) -> Sources:
        return Sources(self.cursor.sources)

    # The session

    def on_initialize(self, given: Message) -> Message:
        self._client = given
        return {f"supports{feature}": True for feature in _FEATURES}

    def on_launch(self, given: Message) -> None:
        if self._cursor is not None:
            raise CommandError("not_supported", "A recording is open already.")
        try:
            os.chdir(given.get("cwd") or os.curdir)
        except OSError as error:
            raise CommandError(
                "bad_value", f"cwd is {given['cwd']}, which cannot be entered: {error.strerror}."
            ) from None
        if not (path := given.get("file") or newest_run(Path.cwd())):
            raise CommandError(
                "no_black_box", f"No run has been recorded from {Path.cwd()}. Record one with tecs-play."
            )
        run = self._closing.enter_context(
            contextlib.closing(Run(Path(path), Path.cwd(), trust=given.get("trust") is True))
        )
        if run.summary.damage:
            self._say(f"The file stops short, so the replay ends early: {run.summary.damage}")
        self._cursor = Cursor(run, self._work)

    def on_configuration_done(self, given: Message) -> None:
        self._is_configured = True

    def on_cancel(self, given: Message) -> None:
        """The reader has done it."""

    on_pause = on_terminate = on_set_exception_breakpoints = on_cancel

    def on_threads(self, given: Message) -> Message:
        name = "the game" if self._cursor is None else f"the game, in frame {self._cursor.frame:,}"
        return {"threads": [{"id": _THREAD, "name": name}]}

    # Moving

    def _move(self, request: Message, forwards: bool, deeper: float | None) -> None:
        cursor = self.cursor
        self._wire.respond(request, {"allThreadsContinued": True} if request["command"] == "continue" else None)
        try:
            if deeper is None:
                self._stop(cursor.resume(forwards, self._work, self._log))
            else:
                self._stop(cursor.step(forwards, deeper, self._work, self._log))
        except (Cancelled, CommandError) as error:
            why = "Cancelled." if isinstance(error, Cancelled) else str(error)
            self._say(why)
            self._wire.event("stopped", reason="pause", description=why, threadId=_THREAD, allThreadsStopped=True)

    def _stop(self, arrival: Arrival) -> None:
        self._addresses.clear()
        crash, more = self.cursor.crash, dict[str, Any]()
        if arrival.reason == "exception" and crash is not None:
            more = {"text": crash.error, "description": "Crashed"}
        elif arrival.reason in ("entry", "end"):
            more = {"description": f"At the {'start' if arrival.reason == 'entry' else 'end'} of the recording"}
        elif arrival.breakpoint is not None:
            more = {"hitBreakpointIds": [self._ids[arrival.breakpoint]]}
        reason = "pause" if arrival.reason == "end" else arrival.reason
        self._wire.event("stopped", reason=reason, threadId=_THREAD, allThreadsStopped=True, **more)

    def _log(self, breakpoint: Breakpoint, hit: LineHit) -> None:
        texts = [each if isinstance(each, str) else show_value(each, exact=True) for each in hit.value or ()]
        self._say(hit.error or filled_in(breakpoint.message or "", texts))

    def _say(self, text: str) -> None:
        self._wire.event("output", category="console", output=f"{text}\n")

    # Breakpoints

    def on_set_breakpoints(self, given: Message) -> Message:
        source, asked = given["source"], [*enumerate(given.get("breakpoints") or (), self._count + 1)]
        self._count += len(asked)
        self._asked[str(source.get("sourceReference") or source.get("path"))] = source, asked
        return {"breakpoints": self._place(asked)}

    def _place(self, asked: list[tuple[int, Message]]) -> list[Message]:
        """Give the cursor the breakpoints of every file, and say what became of these."""
        problems: dict[int, str] = {}
        self._ids = {}
        for source, breakpoints in self._asked.values():
            for number, each in breakpoints:
                try:
                    self._ids[self.sources.breakpoint(source, each["line"] + self._first_line, each)] = number
                except CommandError as refusal:
                    problems[number] = refusal.message
        if self._cursor is not None:
            self._cursor.breakpoints = [*self._ids]
        return [
            {"id": number, "line": each["line"], "verified": number not in problems}
            | ({"message": problems[number]} if number in problems else {})
            for number, each in asked
        ]

    def on_data_breakpoint_info(self, given: Message) -> Message:
        name = given["name"]
        if reference := given.get("variablesReference"):
            holder = self._address(reference)
            parts = self._ask(values.parts_at, holder)
            address = holder.part(next((each.name for each in parts if str(each.name) == name), name))
        else:
            address = self._by_path(given.get("frameId", 1) - 1, name)
        if isinstance(address.root, Expression):  # It was opened from a hover or a watch.
            start = self._by_path(address.call, address.root.text)
            address = start._replace(steps=start.steps + address.steps)
        if (watch := self._ask(values.watch_for, address)) is None:
            return {
                "dataId": None,
                "description": "Only a part of a component, a resource or a variable can be watched.",
            }
        owner = "" if watch.entity is None else f" of entity {format_id(watch.entity)}"
        return {"dataId": json.dumps(watch), "description": watch.path + owner, "accessTypes": ["write"]}

    def on_set_data_breakpoints(self, given: Message) -> Message:
        self.cursor.watches = [Watch(*json.loads(each["dataId"])) for each in given["breakpoints"]]
        return {"breakpoints": [{"verified": True} for _ in self.cursor.watches]}

    # Looking

    def on_stack_trace(self, given: Message) -> Message:
        calls = self._ask(values.stack)
        frames = [
            {
                "id": number,
                "name": call.function,
                "source": self.sources.describe(call.file),
                "line": call.line - self._first_line,
                "column": int(self._client.get("columnsStartAt1", True)),
            }
            for number, call in enumerate(calls, 1)
        ]
        start = given.get("startFrame") or 0
        return {"stackFrames": frames[start:][: given.get("levels") or None], "totalFrames": len(frames)}

    def on_scopes(self, given: Message) -> Message:
        addresses = [values.Address(given["frameId"] - 1, scope) for scope in get_args(values.Scope)]
        scopes: list[Message] = [
            {"name": each.root, "variablesReference": self._reference(each), "expensive": False} for each in addresses
        ]
        scopes[0]["presentationHint"] = "locals"
        return {"scopes": scopes}

    def on_variables(self, given: Message) -> Message:
        holder = self._address(given["variablesReference"])
        return {
            "variables": [
                {
                    "name": str(name),
                    "value": text,
                    "type": kind,
                    "variablesReference": self._reference(holder.part(name)) if has_parts else 0,
                }
                for name, text, kind, has_parts in self._ask(values.parts_at, holder)
            ]
        }

    def on_evaluate(self, given: Message) -> Message:
        address = values.Address(given.get("frameId", 1) - 1, Expression("expression", given["expression"], True))
        _, text, kind, has_parts = self._ask(values.value_at, address)
        return {"result": text, "type": kind, "variablesReference": self._reference(address) if has_parts else 0}

    def on_source(self, given: Message) -> Message:
        reference = (given.get("source") or {}).get("sourceReference") or given["sourceReference"]
        return {"content": self.sources.text(reference), "mimeType": "text/x-python"}

    def on_exception_info(self, given: Message) -> Message:
        if (crash := self.cursor.crash) is None:
            raise CommandError("not_recorded", "This run did not crash.")
        name, _, text = (crash.error or "").partition(": ")
        details = {"typeName": name, "message": text, "stackTrace": crash.traceback or ""}
        return {"exceptionId": name, "description": text, "breakMode": "unhandled", "details": details}

    @property
    def _first_line(self) -> int:
        """What to add to the editor's number for a line."""
        return 0 if self._client.get("linesStartAt1", True) else 1

    def _ask(self, function: Any, *arguments: Any) -> Any:
        return self.cursor.ask(self._work, function, *arguments)

    def _by_path(self, call: int, text: str) -> values.Address:
        path = parse_path(text, "bad_value")
        return values.Address(call, self._ask(values.scope_with, call, path.name), (path.name, *path.steps))

    def _reference(self, address: values.Address) -> int:
        self._addresses.append(address)
        return len(self._addresses)

    def _address(self, reference: int) -> values.Address:
        if not 1 <= reference <= len(self._addresses):
            raise CommandError("bad_value", "That value was shown at an earlier stop.")
        return self._addresses[reference - 1]
