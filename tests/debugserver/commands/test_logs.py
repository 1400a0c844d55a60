import io
import logging
import subprocess
import sys
import threading

import pytest

from debugserver import DebugServer


@pytest.fixture
def log():
    logger = logging.getLogger("game.test")
    logger.setLevel(logging.INFO)
    logger.propagate = False
    logger.addHandler(handler := logging.NullHandler())
    yield logger
    logger.removeHandler(handler)


def messages(game, **params):
    return [record["message"] for record in game.logs(**params)["records"] if record["logger"] == "game.test"]


def test_records_say_when_and_where_they_were_logged(world, game, log):
    world.update(0.01)
    items = ["gem"]
    log.warning("found %s", items)
    items.clear()
    record = game.logs()["records"][-1]
    assert [record[key] for key in ("frame", "level", "logger", "message")] == [
        1,
        "WARNING",
        "game.test",
        "found ['gem']",
    ]


def test_level_since_and_limit_choose_records(game, log, refused):
    log.debug("below the game's own level")
    log.info("a")
    log.error("b")
    log.warning("c")
    log.info("d")
    first = game.logs()["records"][-4]["seq"]
    assert messages(game) == ["a", "b", "c", "d"]
    assert messages(game, level="warning") == messages(game, level=30) == ["b", "c"]
    assert messages(game, level="WARNING", limit=1) == ["c"]
    assert messages(game, since=first, limit=2) == ["b", "c"]
    assert "Did you mean 'warning'?" in refused("invalid_params", "logs", level="warnig")


def test_the_ring_keeps_order_across_threads_and_says_what_it_dropped(game, log):
    threads = [threading.Thread(target=lambda: [log.info("x") for _ in range(400)]) for _ in range(3)]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    result = game.logs()
    assert result["dropped"] >= 200
    assert [record["seq"] - result["dropped"] for record in result["records"]] == list(range(1, 1001))


def test_odd_records_are_kept_and_never_raise_in_the_game(game, log, monkeypatch):
    # pytest adds handlers of its own, and its parallel workers crash on a captured lone surrogate.
    monkeypatch.setattr(log, "handlers", [logging.NullHandler()])
    log.info("%d", "not a number")
    log.info("\ud800" + "x" * 1_000_000)
    logging.makeLogRecord({})
    log.error("failed", exc_info=ValueError("why"))
    unformatted, long, failed = game.logs()["records"][-3:]
    assert unformatted["message"] == "%d (could not be formatted: TypeError)"
    assert len(long["message"]) < 4000
    assert "ValueError: why" in failed["traceback"]


def test_closing_servers_in_any_order_leaves_logging_as_it_was(world):
    original = logging.Logger.callHandlers
    first, second = DebugServer(world).start(), DebugServer(world).start()
    first.close()
    second.close()
    assert logging.Logger.callHandlers is original


def test_capturing_changes_nothing_that_the_game_prints():
    script = """
import logging, tecs, debugserver
with debugserver.DebugServer(tecs.World()) as server, server.client() as game:
    logging.getLogger("a").warning("with no handler")
    logging.basicConfig(level="INFO", format="configured: %(message)s")
    logging.getLogger("a").info("later")
    print([record["message"] for record in game.logs()["records"]])
"""
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True)
    assert done.stderr.splitlines() == ["with no handler", "configured: later"]
    assert done.stdout.strip() == "['with no handler', 'later']"


def test_the_games_filters_come_first_and_a_message_is_formatted_once(game, log, monkeypatch):
    class Counted:
        calls = 0

        def __str__(self):
            self.calls += 1
            return f"call {self.calls}"

    def redact(record):
        record.msg = record.msg.replace("hunter2", "***")
        return record.msg != "noise"

    monkeypatch.setattr(log, "filters", [redact])
    monkeypatch.setattr(log, "handlers", [logging.StreamHandler(output := io.StringIO())])
    log.info("noise")
    log.info("hunter2 %s", Counted())
    assert messages(game) == output.getvalue().splitlines() == ["*** call 1"]
