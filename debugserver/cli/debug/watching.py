"""`tecs-debug watch COMMAND …`: a command's result, again whenever it changes."""

import json
import select
import shlex
import shutil
import sys
import threading
import time

from debugserver.cli.debug import output
from debugserver.cli.debug.options import CliOptions, UsageError
from debugserver.client import NoGameError, SyncClient, Update
from debugserver.protocol.catalog import Catalog
from debugserver.protocol.reports import built_in_name, report
from debugserver.protocol.syntax import Call, parse_words
from debugserver.protocol.text import printable

_CLEAR_SCREEN = "\x1b[H\x1b[J"
_LOOK_AGAIN_SECONDS = 0.1


def watch(options: CliOptions) -> None:
    words = options.words[1:]
    if not words:
        raise UsageError("watch needs a command, as in `tecs-debug watch states`.")
    if options.all:
        raise UsageError("watch shows one page, so it cannot take --all. Raise limit= instead.")
    with options.connect() as game:
        catalog = options.catalog_for(game, words[0])
        call, hz = _parse(words, catalog)
        reader_left = _close_when_reader_leaves(game)
        try:
            for update in game.watch_updates(call.method, call.params, hz):
                if update.error:
                    raise update.error
                _show(update, words, built_in_name(call.method, catalog), options)
        except NoGameError:
            if not reader_left.is_set():
                raise


def _parse(words: list[str], catalog: Catalog) -> tuple[Call, float | None]:
    """The watched call, and the rate: a word `hz=…` is the watch's own."""
    rate = [word for word in words[1:] if word.startswith("hz=")]
    call = parse_words([word for word in words if word not in rate], catalog)
    return call, parse_words(["watch", call.method, *rate], catalog).params.get("hz")


def _show(update: Update, words: list[str], name: str, options: CliOptions) -> None:
    if output.wants_json(options):
        print(json.dumps(update.result), flush=True)
        return
    title = f"{printable(shlex.join(words))}, as of frame {update.frame:,}"
    lines = [title, "", *report(name, update.result, output.width()).split("\n")]
    if not sys.stdout.isatty():
        print(*lines, "", sep="\n", flush=True)
        return
    room = shutil.get_terminal_size().lines - 1
    if len(lines) > room:
        lines[room - 1 :] = [f"… {len(lines) - room + 1:,} more lines. A smaller limit= would fit."]
    print(_CLEAR_SCREEN + "\n".join(lines), flush=True)


def _close_when_reader_leaves(game: SyncClient) -> threading.Event:
    """`watch states | head -1` must end even if the result never changes, so no write ever fails."""
    left = threading.Event()

    def wait(descriptor: int) -> None:
        if _await_readers_leaving(descriptor):
            left.set()
            game.close()

    if not sys.stdout.isatty():
        threading.Thread(target=wait, args=[sys.stdout.fileno()], daemon=True).start()
    return left


def _await_readers_leaving(descriptor: int) -> bool:
    if sys.platform == "win32":
        from debugserver.client.windows import reader_has_left

        while not reader_has_left(descriptor):
            time.sleep(_LOOK_AGAIN_SECONDS)
        return True
    else:  # noqa: RET505 (mypy skips the branch that is not its platform's)
        poller = select.poll()
        poller.register(descriptor, select.POLLERR)
        return bool(poller.poll()[0][1] & (select.POLLERR | select.POLLHUP))
