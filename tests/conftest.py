import pytest


@pytest.fixture(autouse=True)
def _private_directories(tmp_path_factory, monkeypatch):
    """Keep every test, and every process it starts, away from the user's own games and saves."""
    home = tmp_path_factory.mktemp("user")
    monkeypatch.setenv("TECS_RUNTIME_DIR", str(home / "run"))
    monkeypatch.setenv("XDG_DATA_HOME", str(home / "data"))
    monkeypatch.setenv("WIN_PD_OVERRIDE_LOCAL_APPDATA", str(home / "data"))
    monkeypatch.setenv("TECS_DATA_DIR", str(home / "data" / "tecs"))
    monkeypatch.delenv("TECS_URL", raising=False)
    monkeypatch.delenv("TECS_FROZEN", raising=False)
