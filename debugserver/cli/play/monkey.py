"""`tecs-play --monkey`: progress and findings in words on a terminal, and JSON in a pipe."""

import signal
import sys
from pathlib import Path

import msgspec

from debugserver.cli.debug.output import progress_line
from debugserver.cli.play.arguments import Arguments
from debugserver.cli.play.running import quoted_for_shell
from debugserver.client import Progress
from debugserver.protocol.errors import CommandError, NoGameError
from debugserver.protocol.text import printable
from debugserver.replay.monkey.presses import Press
from debugserver.replay.monkey.search import Failure, Findings, Search

_PRESSES_SHOWN = 12


def report(arguments: Arguments) -> int:
    """The exit status: 1 if it found a failure, and 2 if it could not look."""
    assert arguments.monkey is not None
    argv = [*["-m"] * arguments.is_module, arguments.program, *arguments.rest]
    output = None if arguments.output is None else Path(arguments.output)
    try:
        if output is not None:
            output.mkdir(parents=True, exist_ok=True)
        with progress_line() as show:

            def progress(share: float, text: str) -> None:
                show(Progress(done=max(0, int(share * 1000)), total=1000, text=text))

            search = Search(argv, arguments.monkey, arguments.never, arguments.seed, None, output, progress)
            signal.signal(signal.SIGINT, lambda number, frame: search.interrupt())
            findings = search.run()
    except (CommandError, NoGameError, OSError) as error:
        print("\n".join(map(printable, f"tecs-play: {error}".splitlines())), file=sys.stderr)
        return 2
    if sys.stdout.isatty():
        print("\n".join(map(printable, _lines(findings, arguments.never))))
    else:
        sys.stdout.buffer.write(msgspec.json.encode(findings) + b"\n")
    return int(bool(findings.failures))


def _lines(findings: Findings, never: str | None) -> list[str]:
    count, states = len(findings.failures), findings.states
    found = f"{count} failure{'s' * (count != 1)}" if count else "no failure"
    runs = f"{findings.runs:,} run{'s' * (findings.runs != 1)}"
    lines = [f"Found {found} in {runs} and {findings.frames:,} frames, with --seed {findings.seed}."]
    lines += [f"States reached: {', '.join(states.reached)}"] * bool(states.reached)
    lines += [f"States missed: {', '.join(states.missed)}"] * bool(states.missed)
    return [*lines, *findings.notes, *(line for each in findings.failures for line in _told(each, never))]


def _told(failure: Failure, never: str | None) -> list[str]:
    place = f" at {failure.file}:{failure.line}" if failure.file else ""
    lines = ["", f"{failure.kind}{place}, in frame {failure.frame}: {failure.error}"]
    lines += [f"  {_in_words(press, failure)}" for press in failure.inputs[-_PRESSES_SHOWN:]] or ["  With no input."]
    if (more := len(failure.inputs) - _PRESSES_SHOWN) > 0:
        lines.insert(2, f"  After {more} other presses:")
    if failure.replay is None:
        return [*lines, "  The same input did not fail again, so there is no replay."]
    file = quoted_for_shell(failure.replay)
    condition = f" {quoted_for_shell(f'never={never}')}" if failure.kind == "never" else ""
    return [
        *lines,
        f"  To stand there and look around:       tecs-inspect {file}",
        f"  After an edit, to see if it is fixed: tecs-replay {file} retry{condition}",
    ]


def _in_words(press: Press, failure: Failure) -> str:
    what = press.key if press.x is None else f"{press.key} at {press.x}, {press.y}"
    if press.frames == 1:
        return f"In frame {press.frame}, tap {what}."
    length = "to the end" if press.frame + press.frames > failure.frame else f"for {press.frames} frames"
    return f"In frame {press.frame}, hold {what} {length}."
