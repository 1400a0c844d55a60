"""The same fixtures as the commands' own tests have."""

from tests.debugserver.commands.conftest import game, matching, refused  # noqa: F401
