"""A recording of an esper game that an earlier tecs made."""

from pathlib import Path

import pytest

from debugserver import CommandError
from debugserver.recording.file import SIGNATURE
from debugserver.testing import replay

pytest.importorskip("esper")

SAMPLE = Path(__file__).with_name("samples") / "format-2.replay"


def test_it_still_replays_exactly():
    with replay(SAMPLE, cwd=SAMPLE.parent) as past:
        assert past.verify()["exact"]
        assert past.info()["replay"]["verified_to"] == 60


def test_one_in_format_1_is_refused_and_not_said_to_diverge(tmp_path):
    (old := tmp_path / "old.replay").write_bytes(SAMPLE.read_bytes().replace(SIGNATURE + b"\x02", SIGNATURE + b"\x01"))
    with pytest.raises(CommandError, match="esper game, and in format 1"), replay(old, cwd=SAMPLE.parent):
        pass
