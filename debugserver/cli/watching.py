"""`tecs-debug watch COMMAND …`: a command's result, again whenever it changes."""

import json
import select
import shlex
import shutil
import sys
import threading

from debugserver.cli import output
from debugserver.cli.options import Options, UsageError
from debugserver.client import NoGameError, SyncClient, Update
from debugserver.protocol.catalog import Catalog
from debugserver.protocol.reports import report
from debugserver.protocol.syntax import Call, parse_words
from debugserver.protocol.text import printable

_CLEAR_SCREEN = "\x1b[H\x1b[J"


def watch(options: Options) -> None:
    words = options.words[1:]
    if not words:
        raise UsageError("watch needs a command, as in `tecs-debug watch states`.")
    if options.all:
        raise UsageError("watch shows one page, so it cannot take --all. Raise limit= instead.")
    with options.connect() as game:
        call, hz = _parse(words, options.catalog_for(game, words[0]))
        reader_left = _close_when_reader_leaves(game)
        try:
            for update in game.watch_updates(call.method, call.params, hz):
                if update.error:
                    raise update.error
                _show(update, words, options)
        except NoGameError:
            if not reader_left.is_set():
                raise


def _parse(words: list[str], catalog: Catalog) -> tuple[Call, float | None]:
    """The watched call, and the rate: a word `hz=…` is the watch's own."""
    rate = [word for word in words[1:] if word.startswith("hz=")]
    call = parse_words([word for word in words if word not in rate], catalog)
    return call, parse_words(["watch", call.method, *rate], catalog).params.get("hz")


def _show(update: Update, words: list[str], options: Options) -> None:
    if output.wants_json(options):
        print(json.dumps(update.result), flush=True)
        return
    title = f"{printable(shlex.join(words))}, as of frame {update.frame:,}"
    lines = [title, "", *report(words[0], update.result, output.width()).split("\n")]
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
    if sys.platform != "win32" and not sys.stdout.isatty():
        poller = select.poll()
        poller.register(sys.stdout, select.POLLERR)

        def wait() -> None:
            if poller.poll()[0][1] & (select.POLLERR | select.POLLHUP):
                left.set()
                game.close()

        threading.Thread(target=wait, daemon=True).start()
    return left
