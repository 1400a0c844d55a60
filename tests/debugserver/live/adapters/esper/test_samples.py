"""A recording of an esper game that an earlier tecs made."""

from pathlib import Path

import pytest

from debugserver.testing import replay

pytest.importorskip("esper")

SAMPLE = Path(__file__).with_name("samples") / "format-2.replay"


def test_it_still_replays_exactly():
    with replay(SAMPLE, cwd=SAMPLE.parent) as past:
        assert past.verify()["exact"]
        assert past.info()["replay"]["verified_to"] == 60
