"""What released versions recorded still replays. `samples/sources` is the store of the code that they ran."""

import shutil

import pytest

from debugserver.recording.file.summary import read_summary
from debugserver.testing import replay
from tests.debugserver.recording.studio import HERE, Studio

SAMPLES = HERE / "samples"


def studio_of(root, name):
    """A folder with the sample's game as it began, and a store with each later version."""
    studio = Studio(root)
    shutil.copy(SAMPLES / f"{name}.replay", studio.file)
    shutil.copytree(SAMPLES / "sources", studio.data / "sources")
    for path, source in read_summary(studio.file).sources.items():
        shutil.copy(SAMPLES / "sources" / source.digest, studio.folder / path)
    return studio


@pytest.mark.parametrize("name", ["format-2-edits", "format-2-reload", "format-2-window", "format-2-sources"])
def test_the_game_prints_what_it_printed_then(tmp_path, name):
    replayed = studio_of(tmp_path, name).replay("--trust")
    lines = [line.replace("saves\\\\", "saves/") for line in replayed.lines]  # Windows prints a path in its own way.
    assert lines == (SAMPLES / f"{name}.txt").read_text("utf-8").splitlines()
    assert replayed.mismatch is None


@pytest.mark.parametrize("name", ["edits", "reload", "window", "esper-window", "sources"])
def test_format_2_verifies_as_exact(tmp_path, monkeypatch, name):
    studio = studio_of(tmp_path, f"format-2-{name}")
    monkeypatch.setenv("TECS_DATA_DIR", str(studio.data))
    with replay(studio.file, studio.folder, trust=True) as past:
        verdict = past.verify()
        assert (verdict["exact"], verdict["divergence"]) == (True, None)
        assert past.info()["replay"]["verified_to"] == verdict["frames"] > 0
