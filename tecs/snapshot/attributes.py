"""Old names, for `image` and `saves`."""

from tecs.snapshot.copying import collector_paused
from tecs.snapshot.overwriting import update_resource as overwrite

__all__ = ["collector_paused", "overwrite"]
