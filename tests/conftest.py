import gc
import os

import pytest

# Or each of hundreds of processes starts threads for NumPy, which spin for as long as its import takes.
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
# No test opens a window or makes a sound.
os.environ.update(SDL_VIDEODRIVER="dummy", SDL_AUDIODRIVER="dummy")


@pytest.fixture(autouse=True, scope="module")
def _small_heap():
    """Collections and reloads look at every object, and need not look at pytest's or an earlier file's."""
    gc.collect()
    gc.freeze()


@pytest.fixture(autouse=True)
def _private_directories(tmp_path_factory, monkeypatch):
    """Keep every test, and every process it starts, away from the user's own games and saves."""
    home = tmp_path_factory.mktemp("user")
    monkeypatch.setenv("TECS_RUNTIME_DIR", str(home / "run"))
    monkeypatch.setenv("XDG_DATA_HOME", str(home / "data"))
    monkeypatch.setenv("WIN_PD_OVERRIDE_LOCAL_APPDATA", str(home / "data"))
    monkeypatch.setenv("TECS_DATA_DIR", str(home / "data" / "tecs"))
    monkeypatch.setenv("TECS_REPLAY_KEEP", "0")
    monkeypatch.delenv("TECS_URL", raising=False)
    monkeypatch.delenv("TECS_FROZEN", raising=False)
