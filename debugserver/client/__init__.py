"""Talking to a running game: one async client, a blocking wrapper over it, and games as child processes."""

from debugserver.client.asynchronous import Client, connect
from debugserver.client.blocking import SyncClient, connect_sync
from debugserver.client.child import ChildGame, start_demo
from debugserver.client.connection import Progress, Update
from debugserver.protocol.discovery import RunningGame, running_games
from debugserver.protocol.errors import CommandError, NoGameError

__all__ = [
    "ChildGame",
    "Client",
    "CommandError",
    "NoGameError",
    "Progress",
    "RunningGame",
    "SyncClient",
    "Update",
    "connect",
    "connect_sync",
    "running_games",
    "start_demo",
]
