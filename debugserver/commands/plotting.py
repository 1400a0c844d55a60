"""Commands that follow numbers from frame to frame."""

from typing import Annotated, Any

from msgspec import UNSET, Meta, Struct, UnsetType

from debugserver.core.budget import Pace
from debugserver.core.declare import command
from debugserver.inspection.query.names import find_entity
from debugserver.inspection.query.sampling import Measure
from debugserver.inspection.values.showing import show_number
from debugserver.live.profiling.plots import Plot, Plots, thinned
from debugserver.protocol.errors import CommandError
from debugserver.protocol.ids import format_id
from debugserver.protocol.roles import EntityRef, FieldPath, Filter, about
from tecs.introspect import View

MAX_PLOTS = 32


class PlotRow(Struct):
    id: int
    label: str
    entity: int | str | None
    path: str | None
    count: str | None


class Samples(PlotRow):
    """A value is the one after a frame, under the number that `world.frame` had then. Frames with none are left out.

    `pace` is there only while the plot is too expensive to sample in every frame.
    """

    frames: list[int]
    values: list[Any]
    pace: Pace | UnsetType = UNSET


class PlotList(Struct):
    plots: list[Samples]


@command("debugger", "plot.add")
def add(
    view: View,
    plots: Plots,
    entity: EntityRef | None = None,
    path: FieldPath | None = None,
    count: Filter | None = None,
) -> PlotRow:
    """Sample a number after every frame: a field of an entity or a resource, or how many entities match `count`.

    A lone word is the `path`, and starts at a resource.
    """
    measure = Measure(entity, path, count)
    if len(plots.all) >= MAX_PLOTS:
        raise CommandError("limit", f"A game may have {MAX_PLOTS} plots. Remove some first.")
    if measure.entity is not None:
        find_entity(view, measure.entity)
    return PlotRow(*_identity(plots.add(measure.entity, measure.check(view), count)))


@command("debugger", "plot.remove")
def remove(plots: Plots, id: Annotated[int, about("The id that `plot.add` gave.")]) -> PlotRow:
    """End a plot, and forget its samples."""
    if id not in plots.all:
        known = ", ".join(map(str, plots.all)) or "none"
        raise CommandError("unknown_plot", f"No plot has that id. Plots: {known}.")
    return PlotRow(*_identity(plots.remove(id)))


@command("read", "plots")
def list_plots(
    plots: Plots,
    width: Annotated[int, Meta(ge=1), about("The most points to give, which keep every peak and dip.")] | None = None,
) -> PlotList:
    """Each plot's samples from the last 3,600 frames."""
    rows = []
    for plot in plots.all.values():
        frames, values = thinned(plot.frames, plot.values, width)
        rows.append(Samples(*_identity(plot), frames, list(map(show_number, values)), plot.pacer.pace()))
    return PlotList(rows)


def _identity(plot: Plot) -> tuple[int, str, int | str | None, str | None, str | None]:
    who = format_id(plot.entity) if isinstance(plot.entity, int) else plot.entity
    label = " ".join(filter(None, (who, plot.path))) if plot.count is None else f"count of {plot.count}"
    return plot.id, label, plot.entity, plot.path, plot.count
