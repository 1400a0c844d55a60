import subprocess
import sys

import pytest


@pytest.fixture(scope="session")
def record():
    """Plays a script to its end under tecs-play, and gives the recording."""

    def play(script):
        output = script.with_suffix(".replay")
        command = [sys.executable, "-m", "debugserver.play", "--output", output, script.name]
        ran = subprocess.run(command, cwd=script.parent, capture_output=True, text=True)
        assert output.exists(), ran.stderr
        return output

    return play
