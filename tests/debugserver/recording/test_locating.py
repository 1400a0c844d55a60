"""A player's file opens elsewhere, and an old one after edits. A stranger's is only data."""

import pickle
import shutil
import subprocess
import sys
from fractions import Fraction
from types import SimpleNamespace

import msgspec
import pytest

from debugserver import CommandError
from debugserver.recording import locating
from debugserver.recording.diagnosis import Diagnosis
from debugserver.recording.file.chunks import ChunkWriter
from debugserver.recording.file.summary import read_summary
from debugserver.recording.program import Program
from debugserver.recording.session import versions
from tests.debugserver.recording.studio import HERE, Studio, lines_of

SAMPLES = sorted((HERE / "samples").glob("*-3.*.replay"))
MAIN = "import tecs\nfrom rules import speed\nworld = tecs.World()\nworld.update(1)\nprint(speed.LIMIT)\n"


def shipped(root, *arguments):
    player = Studio(root / "player", "lottery.py")
    (player.folder / "save.json").write_text('["ann", "bob", "cy", "di", "ed"]')
    (player.folder / "lucky.pickle").write_bytes(pickle.dumps(Fraction(7)))
    live = player.run(sys.executable, "lottery.py", *arguments, input="héllo\n\n\n\n")
    [file] = (player.folder / "runs").iterdir()
    return SimpleNamespace(live=live, file=file, player=player, developer=Studio(root / "developer", "lottery.py"))


def test_a_players_file_opens_in_another_folder_with_an_empty_data_folder(tmp_path):
    run = shipped(tmp_path, "--pickle")
    assert str(run.file) in run.live.stderr
    assert run.live.stdout.startswith("héllo 1\n")  # It has no thread but its own.
    assert not (run.player.data / "sources").exists()
    assert "fractions.Fraction" in run.developer.replay(file=run.file).mismatch["detail"]
    replayed = run.developer.replay("--trust", file=run.file)
    assert replayed.lines == lines_of(run.live.stdout)
    assert replayed.outcome == {"mismatch": None, "error": "ValueError", "frame": 30, "updates": 31, "verified_to": 30}
    assert [path.name for path in run.developer.folder.iterdir()] == ["lottery.py"]


@pytest.mark.parametrize("sample", SAMPLES, ids=lambda path: path.stem)
def test_a_file_from_each_format_platform_and_python_still_replays(tmp_path, sample):
    replayed = Studio(tmp_path, "lottery.py").replay(file=sample)
    assert replayed.lines == sample.with_suffix(".txt").read_text("utf-8").splitlines()
    assert (replayed.mismatch, replayed.outcome["error"]) == (None, "ValueError")
    assert read_summary(sample).played[30] == pytest.approx(3)


@pytest.fixture(scope="module")
def edited(tmp_path_factory):
    studio = Studio(tmp_path_factory.mktemp("edited"), main=MAIN)
    (studio.folder / "rules").mkdir()
    (studio.folder / "rules" / "speed.py").write_bytes(b"LIMIT = 30\r\n")
    studio.play("main.py")
    shutil.copytree(studio.folder, studio.folder.with_name("original"))
    shutil.rmtree(studio.folder / "rules")
    (studio.folder / "main.py").write_text("raise SystemExit('rewritten')")
    return studio


def test_an_old_recording_opens_after_files_are_edited_and_deleted(edited):
    replayed = edited.replay()
    assert (replayed.lines, replayed.mismatch) == (["30"], None)


def sources_in(folder, file, monkeypatch):
    monkeypatch.chdir(folder)
    summary = read_summary(file)
    return sorted(locating.recorded_sources(locating.find_program(summary), summary.imports).values())


def test_without_the_store_the_missing_files_are_named(edited, monkeypatch):
    with pytest.raises(CommandError, match=r"main\.py, rules/speed\.py") as refusal:
        sources_in(edited.folder, edited.file, monkeypatch)
    assert refusal.value.data == {"kind": "source_mismatch", "files": ["main.py", "rules/speed.py"]}


@pytest.mark.skipif(not shutil.which("git"), reason="It needs git.")
def test_git_has_what_the_store_lacks(edited, tmp_path, monkeypatch):
    clone = shutil.copytree(edited.folder.with_name("original"), tmp_path / "clone")
    for command in (["init", "-q"], ["add", "."]):
        subprocess.run(["git", *command], cwd=clone, check=True)
    (clone / "main.py").write_text("")
    (clone / "rules" / "speed.py").unlink()
    assert [text.split()[0] for text in sources_in(clone, edited.file, monkeypatch)] == [b"LIMIT", b"import"]


@pytest.mark.parametrize(
    ("changes", "kind"),
    [
        ({}, "source_mismatch"),
        ({"program": "../game/main.py"}, "not_allowed"),
        ({"program": "this", "is_module": True}, "source_mismatch"),
        ({"program": "pytest", "is_module": True}, "source_mismatch"),
    ],
)
def test_a_strangers_file_starts_nothing_outside_the_current_folder(edited, tmp_path, monkeypatch, changes, kind):
    writer = ChunkWriter(tmp_path / "made.replay", b"another key")
    writer.write([("#header", msgspec.structs.replace(read_summary(edited.file).header, **changes))])
    writer.close()
    for decoy in ("this.py", "pytest.py"):
        (tmp_path / decoy).touch()
    monkeypatch.setenv("TECS_DATA_DIR", str(edited.data))
    assert sources_in(tmp_path, edited.file, monkeypatch)
    with pytest.raises(CommandError) as refusal:
        sources_in(tmp_path, tmp_path / "made.replay", monkeypatch)
    assert refusal.value.kind == kind


def test_a_mismatch_names_another_tecs_and_a_changed_asset(tmp_path):
    summary, sprite = read_summary(SAMPLES[0]), tmp_path / "ship.png"
    program = Program(str(tmp_path), "lottery.py", False, [])
    sprite.write_bytes(b"small")
    recorded = locating.asset_digest(str(sprite), summary.format)
    summary.header = msgspec.structs.replace(summary.header, tecs=versions()[0])
    diagnosis = Diagnosis(program, summary, is_todays_code=False)
    diagnosis.check_assets([("ship.png", recorded)])
    assert diagnosis.explain("Oh.", 0)[0] == "unknown"
    sprite.write_bytes(b"large")
    diagnosis.check_assets([("ship.png", recorded)])
    summary.header = msgspec.structs.replace(summary.header, tecs="0.0.1")
    reason, detail = diagnosis.explain("Oh.", 0)
    assert reason == "code_changed"
    assert "tecs 0.0.1" in detail
    assert "ship.png" in detail
