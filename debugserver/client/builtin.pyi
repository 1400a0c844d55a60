# Generated from the commands' declarations by `python -m scripts.client_stub`. Do not edit.

from collections.abc import Coroutine, Mapping, Sequence
from typing import Any, Literal, NotRequired, TypedDict

class _Pong(TypedDict):
    frame: int
    idle_s: float
    busy: str | None

class _Stack(TypedDict):
    stack: str

class _OpenRpc(TypedDict):
    openrpc: str
    info: dict[str, str]
    methods: list[_MethodDescription]
    components: dict[str, dict[str, dict[str, Any]]]

_MethodDescription = TypedDict(
    "_MethodDescription",
    {
        "name": str,
        "summary": str,
        "description": str,
        "params": list[_ParamDescription],
        "result": _ResultDescription,
        "x-access": str,
        "x-built-in": bool,
    },
)

class _ParamDescription(TypedDict):
    name: str
    description: str
    required: bool
    schema: dict[str, Any]

class _ResultDescription(TypedDict):
    name: str
    schema: dict[str, Any]

class _Info(TypedDict):
    name: str
    pid: int
    protocol: int
    frame: int
    frozen: bool
    stopped: _Stop | None
    speed: float
    read_only: bool
    entities: int
    fps: float
    frame_ms: float
    recording: bool
    not_rewound: list[str]
    engine: str
    black_box: str | None
    replay: _Replay | None

class _Stop(TypedDict):
    breakpoint: int
    frame: int
    system: str | None
    entity: int | None
    traceback: str | None
    locals: dict[str, Any] | None
    on: str | None
    state: str | None
    cause: str | None
    error: str | None
    file: str | None
    line: int | None
    code: str | None
    owners: dict[str, _Owner] | None
    path: str | None
    old: Any
    new: Any
    ms: float | None
    ids: list[str] | None

class _Owner(TypedDict):
    entity: int | None
    path: str

class _Replay(TypedDict):
    file: str
    frames: int
    verified_to: int
    crash: _Stop | None
    update: int
    updates: int
    seconds: float
    divergence: _Divergence | None

class _Divergence(TypedDict):
    frame: int
    reason: Literal["code_changed", "nondeterministic", "unknown", "unrecorded_input"]
    system: str | None
    entity: int | None
    path: str | None
    values: list[Any] | None
    update: int
    message: str

class _States(TypedDict):
    stack: list[str]
    top: str | None
    states: list[_StateSummary]
    untagged: int
    warnings: list[_StateWarning]
    data: list[Any]

class _StateSummary(TypedDict):
    name: str
    entities: int
    paused: int
    disabled: int
    policies: dict[str, _PolicyRow]

class _PolicyRow(TypedDict):
    action: str | None
    call: str | None

class _StateWarning(TypedDict):
    kind: Literal["duplicate", "leaked", "never_resumed"]
    state: str
    message: str

class _TransitionResult(TypedDict):
    stack: list[str]
    top: str | None
    states: list[_StateSummary]
    untagged: int
    warnings: list[_StateWarning]
    data: list[Any]
    effects: list[_EffectRow]

class _EffectRow(TypedDict):
    state: str
    hook: str
    action: str | None
    entities: int
    call: str | None

class _Preview(TypedDict):
    effects: list[_EffectRow]

class _EventList(TypedDict):
    events: list[_HistoryEvent]
    dropped: int
    omitted: int

class _HistoryEvent(TypedDict):
    seq: int
    frame: int
    kind: Literal["pop", "push", "switch"]
    state: str
    stack: list[str]
    cause: str

class _EntityPage(TypedDict):
    total: int
    offset: int
    entities: list[_EntityRow]
    omitted: int

class _EntityRow(TypedDict):
    id: int
    name: str | None
    key: str | None
    states: list[str]
    components: list[str]
    values: dict[str, Any]
    parent: int | None
    children: int
    links: list[_Link]
    depth: NotRequired[int]

class _Link(TypedDict):
    path: str
    entity: int
    name: str | None
    alive: bool

class _References(TypedDict):
    references: list[_Reference]
    total: int

class _Reference(TypedDict):
    entity: int
    path: str
    target: int
    alive: bool

class _Spawned(TypedDict):
    id: int

class _Despawned(TypedDict):
    despawned: int
    descendants: int

class _Written(TypedDict):
    previous: NotRequired[Any]
    changed: NotRequired[int]

class _ComponentTypes(TypedDict):
    components: list[_ComponentType]
    omitted: int
    omitted_paths: int

class _ComponentType(TypedDict):
    name: str
    kind: Literal["object", "packed", "tag"]
    entities: int
    fields: list[_ComponentField]
    paths: dict[str, str]
    positions: list[str]

class _ComponentField(TypedDict):
    name: str
    type: str
    required: bool
    frozen: bool

class _ArchetypeList(TypedDict):
    archetypes: list[_ArchetypeRow]
    omitted: int

class _ArchetypeRow(TypedDict):
    entities: int
    states: list[str]
    components: list[str]

class _ResourceList(TypedDict):
    resources: list[_Resource]
    omitted: int

class _Resource(TypedDict):
    name: str
    value: Any
    persistent: bool
    links: list[_Link]

class _Previous(TypedDict):
    previous: Any

class _VariableList(TypedDict):
    variables: list[_ShownVariable]
    omitted: int

class _ShownVariable(TypedDict):
    scope: str
    name: str
    value: Any

class _Edits(TypedDict):
    edits: list[_Edit]
    omitted: int

class _Edit(TypedDict):
    seq: int
    frame: int
    command: str
    undone: bool
    client: str | None

class _Script(TypedDict):
    script: str
    omitted: int

class _Systems(TypedDict):
    systems: list[_SystemRow]
    frame: int | None

class _SystemRow(TypedDict):
    name: str
    phase: str
    enabled: bool
    ran: bool
    mean_ms: float
    max_ms: float
    skipped_by: str | None

class _Frames(TypedDict):
    frames: list[_FrameRow]

class _FrameRow(TypedDict):
    frame: int
    ms: float
    outside_ms: float
    gc_ms: float
    slowest: list[_SystemTime]
    debugger_ms: float

class _SystemTime(TypedDict):
    system: str
    ms: float

class _Functions(TypedDict):
    functions: list[_FunctionRow]
    frames: int

class _FunctionRow(TypedDict):
    function: str
    file: str | None
    line: int | None
    calls: int
    own_ms: float
    total_ms: float

class _PlotRow(TypedDict):
    id: int
    label: str
    entity: int | str | None
    path: str | None
    count: str | None

class _PlotList(TypedDict):
    plots: list[_Samples]

class _Samples(TypedDict):
    id: int
    label: str
    entity: int | str | None
    path: str | None
    count: str | None
    frames: list[int]
    values: list[Any]
    pace: NotRequired[_Pace]

class _Pace(TypedDict):
    every: int
    cost_ms: float

class _Logs(TypedDict):
    records: list[_LogRecord]
    dropped: int
    omitted: int

class _LogRecord(TypedDict):
    seq: int
    frame: int
    level: str
    levelno: int
    logger: str
    message: str
    traceback: str | None

class _Map(TypedDict):
    position: str | None
    width: int
    height: int
    bounds: _Bounds | None
    total: int
    unplaced: int
    cells: list[_Cell]
    omitted: int

class _Bounds(TypedDict):
    min_x: float
    min_y: float
    max_x: float
    max_y: float

class _Cell(TypedDict):
    x: int
    y: int
    state: str | None
    count: int
    paused: int
    entity: int

class _WatchId(TypedDict):
    watch: int

class _Reached(TypedDict):
    frame: int
    pace: NotRequired[_Pace]
    cost_ms: NotRequired[float]

class _Cancelled(TypedDict):
    cancelled: bool

class _Stepped(TypedDict):
    name: str
    pid: int
    protocol: int
    frame: int
    frozen: bool
    stopped: _Stop | None
    speed: float
    read_only: bool
    entities: int
    fps: float
    frame_ms: float
    recording: bool
    not_rewound: list[str]
    engine: str
    black_box: str | None
    replay: _Replay | None
    ended_by: Literal["breakpoint", "client", "frames", "until"]

class _BreakpointRow(TypedDict):
    id: int
    on: Literal["change", "despawn", "error", "match", "pop", "push", "slow"]
    state: str | None
    where: str | None
    hits: int
    entity: NotRequired[int | str]
    path: NotRequired[str]
    ms: NotRequired[float]
    pace: NotRequired[_Pace]
    cost_ms: NotRequired[float]

class _BreakpointList(TypedDict):
    breakpoints: list[_BreakpointRow]

class _TraceList(TypedDict):
    traces: list[_Trace]

class _Trace(TypedDict):
    entity: int | None
    key: str | None
    alive: bool
    resource: NotRequired[str]
    where: NotRequired[str]
    untraced: NotRequired[int]
    pace: NotRequired[_Pace]
    large: NotRequired[list[str]]

class _Changes(TypedDict):
    changes: list[_TracedChange]
    dropped: int
    omitted: int

class _TracedChange(TypedDict):
    seq: int
    frame: int
    entity: int
    key: str | None
    kind: Literal["add", "despawn", "follow", "more", "remove", "set", "spawn"]
    path: str
    old: Any
    new: Any
    cause: str

class _Timeline(TypedDict):
    frames: list[int]
    recording: bool
    every: int | None
    used_mb: float
    budget_mb: float
    problem: str | None
    checkpoints: list[_CheckpointSummary]
    transitions: list[_HistoryEvent]
    omitted: int

class _CheckpointSummary(TypedDict):
    frame: int
    entities: int
    stack: list[str]

class _Diff(TypedDict):
    from_frame: int
    to_frame: int
    spawned: list[int]
    despawned: list[int]
    changed: list[_Changed]
    stack: _Stacks
    total: int
    counts: _Counts
    groups: list[_Group]
    resources: list[_ChangedResource]

class _Changed(TypedDict):
    entity: int
    path: str
    old: Any
    new: Any

class _Stacks(TypedDict):
    old: list[str]
    new: list[str]

class _Counts(TypedDict):
    spawned: int
    despawned: int
    changed: int

class _Group(TypedDict):
    states: list[str]
    components: list[str]
    spawned: int
    despawned: int

class _ChangedResource(TypedDict):
    path: str
    old: Any
    new: Any

class _Writes(TypedDict):
    writes: list[_Write]
    searched_from: int

class _Write(TypedDict):
    frame: int
    update: int
    system: str | None
    file: str | None
    line: int | None
    code: str | None
    old: Any
    new: Any
    locals: dict[str, Any] | None
    entity: int | None
    path: str
    cause: str
    ids: list[str] | None
    callers: list[_CallSite]

class _CallSite(TypedDict):
    function: str
    file: str
    line: int

class _Hits(TypedDict):
    hits: list[_Hit]
    searched_from: int

class _Hit(TypedDict):
    frame: int
    update: int
    system: str | None
    entity: int | None
    cause: str

class _Series(TypedDict):
    frames: list[int]
    values: list[Any]

class _Retried(TypedDict):
    outcome: Literal["fixed", "inconclusive", "still_fails"]
    changed: list[str]
    crash: _Stop | None
    reason: str | None

class _Printed(TypedDict):
    hits: list[_LineHit]
    searched_from: int
    code: str
    passes: int
    branch: _Branch | None

class _LineHit(TypedDict):
    frame: int
    update: int
    system: str | None
    value: Any
    error: str | None

class _Branch(TypedDict):
    line: int
    code: str
    frame: int | None

class _Coverage(TypedDict):
    files: list[_FileCoverage]

class _FileCoverage(TypedDict):
    file: str
    executed: list[int]
    missing: list[int]

class _Pixel(TypedDict):
    color: list[int]
    writes: list[_Write]

class _Source(TypedDict):
    file: str
    text: str

class _Verdict(TypedDict):
    exact: bool
    frames: int
    divergence: _Divergence | None
    every: int | None
    variables_differ_from: int | None

class _Overview(TypedDict):
    updates: int
    frames: int
    seconds: float
    ms: list[float]
    marks: list[_Stretch]
    transitions: list[_StackChange]
    stops: list[_RunPoint]
    crash: _RunPoint | None

class _Stretch(TypedDict):
    update: int
    frame: int
    seconds: float

class _StackChange(TypedDict):
    update: int
    frame: int
    stack: list[str]

class _RunPoint(TypedDict):
    update: int
    frame: int

class _Opened(TypedDict):
    url: str

class _SnapshotFile(TypedDict):
    name: str
    bytes: int
    saved: str
    path: str

class _SnapshotList(TypedDict):
    snapshots: list[_SnapshotFile]
    directory: str

class _Screenshot(TypedDict):
    png: NotRequired[str]
    rgb: NotRequired[str]
    width: int
    height: int
    frame: int
    display: list[int]
    changed_assets: NotRequired[list[str]]

class _Planned(TypedDict):
    frame: int
    frames: int

class _Reloaded(TypedDict):
    changed: list[str]
    refused: list[_Refusal]

class _Refusal(TypedDict):
    file: str
    line: int
    reason: str

class _Evaluated(TypedDict):
    value: Any
    output: str

class _SyncRpcCommands:
    def discover(self) -> _OpenRpc:
        """Describe every command, the game's own too, as an OpenRPC document."""
    def cancel(self, id: int | str) -> _Cancelled:
        """End a request that is under way, such as a long read, a `wait` or a `step`. It fails as
        `cancelled`."""

class _SyncResourceCommands:
    def set(self, path: str, value: Any) -> _Previous:
        """Change one field of a resource, or a variable. The value must be of the type that is
        there."""

class _SyncEditsCommands:
    def __call__(self) -> _Edits:
        """Each `set`, `resource.set`, `add`, `remove`, `spawn`, `despawn` and `reparent` so far, oldest
        first."""
    def export(self) -> _Script:
        """The edits that stand, one line for each path, as a script for `tecs-debug run` on the next
        start."""

class _SyncSystemCommands:
    def enable(self, name: str) -> _Systems:
        """Turn a system back on."""
    def disable(self, name: str) -> _Systems:
        """Turn a system off, until it is enabled or the server closes."""

class _SyncPlotCommands:
    def add(self, entity: int | str | None = ..., path: str | None = ..., count: str | None = ...) -> _PlotRow:
        """Sample a number after every frame: a field of an entity or a resource, or how many entities
        match `count`."""
    def remove(self, id: int) -> _PlotRow:
        """End a plot, and forget its samples."""

class _SyncBreakpointCommands:
    def add(
        self,
        on: Literal["change", "despawn", "error", "match", "pop", "push", "slow"],
        state: str | None = ...,
        where: str | None = ...,
        entity: int | str | None = ...,
        path: str | None = ...,
        ms: float | None = ...,
        paced: bool = ...,
    ) -> _BreakpointRow:
        """Freeze the world at the end of the frame in which something happens. `info` then says
        what."""
    def list(self) -> _BreakpointList:
        """List the breakpoints, and how often each was hit."""
    def remove(self, id: int) -> _BreakpointRow:
        """Remove a breakpoint. A world that it froze stays frozen."""

class _SyncTraceCommands:
    def add(self, entity: int | str | None = ..., resource: str | None = ..., where: str | None = ...) -> _TraceList:
        """Start noting every change to an entity or a resource, for `changes` to show."""
    def list(self) -> _TraceList:
        """List what is traced."""
    def remove(self, entity: int | str | None = ..., resource: str | None = ..., where: str | None = ...) -> _TraceList:
        """Stop tracing an entity, by both key and id; or a resource; or a filter and its entities."""

class _SyncRecordCommands:
    def start(self, budget_mb: float = ..., every: int | None = ...) -> _Timeline:
        """Take a checkpoint now and more as the game runs, for `rewind` and `diff`."""
    def stop(self, discard: bool = ...) -> _Timeline:
        """Take no more checkpoints. Those already taken stay, unless discarded."""

class _SyncPastCommands:
    def open(self, idle: float = ...) -> _Opened:
        """Start a replay of the run so far, which can be explored while the game plays on."""

class _SyncSnapshotCommands:
    def save(self, name: str) -> _SnapshotFile:
        """Save the world under a name, replacing any snapshot of that name."""
    def load(self, name: str) -> _Info:
        """Replace the world with a saved one."""
    def list(self) -> _SnapshotList:
        """List this game's snapshots, by name."""

class _SyncInputCommands:
    def key(self, name: str, frames: int = ...) -> _Planned:
        """Press a key, and let it go some frames later."""
    def down(self, name: str) -> _Planned:
        """Hold a key down until `input.up`, even if this client leaves."""
    def up(self, name: str | None = ...) -> _Planned:
        """Let a key go. With no name, let everything go, and drop the input that is queued."""
    def type(self, text: str) -> _Planned:
        """Type text, all in one frame."""
    def click(self, x: float, y: float, button: Literal["left", "middle", "right"] | int = ...) -> _Planned:
        """Move the mouse and press a button, which comes up in the frame after."""
    def move(self, x: float, y: float) -> _Planned:
        """Move the mouse."""
    def drag(self, x: float, y: float, to_x: float, to_y: float, frames: int = ...) -> _Planned:
        """Press the left button, move in a straight line, and let go. It takes at least two frames."""
    def scroll(self, y: int, x: int = ...) -> _Planned:
        """Turn the mouse's wheel."""

class SyncCommands:
    rpc: _SyncRpcCommands
    resource: _SyncResourceCommands
    edits: _SyncEditsCommands
    system: _SyncSystemCommands
    plot: _SyncPlotCommands
    breakpoint: _SyncBreakpointCommands
    trace: _SyncTraceCommands
    record: _SyncRecordCommands
    past: _SyncPastCommands
    snapshot: _SyncSnapshotCommands
    input: _SyncInputCommands
    def ping(self) -> _Pong:
        """Check that the server answers, even while the game is stuck."""
    def stack(self) -> _Stack:
        """Show where the game's thread is now, even while it is stuck."""
    def info(self) -> _Info:
        """Show the game's name, frame, size and pace, and whether it is frozen."""
    def states(self) -> _States:
        """The stack, every created state with its entities and policies, and likely mistakes."""
    def push(self, state: str, data: Any = ...) -> _TransitionResult:
        """Push a state onto the stack."""
    def pop(self, result: Any = ...) -> _TransitionResult:
        """Pop the top state off the stack."""
    def switch(self, state: str, data: Any = ...) -> _TransitionResult:
        """Replace the top state with another."""
    def preview(self, action: Literal["pop", "push", "switch"], state: str | None = ...) -> _Preview:
        """What a push, pop or switch would do, without running any hook."""
    def history(self, since: int | None = ..., limit: int | None = ...) -> _EventList:
        """Recent transitions with their causes, oldest first."""
    def entities(
        self,
        where: str | None = ...,
        state: str | None = ...,
        values: Sequence[str] | None = ...,
        sort: str | None = ...,
        offset: int = ...,
        limit: int = ...,
        tree: bool = ...,
        around: int | str | None = ...,
    ) -> _EntityPage:
        """List entities, paused and disabled ones too."""
    def entity(self, entity: int | str) -> _EntityRow:
        """One entity with all of its values."""
    def references(self, entity: int | str | None = ..., limit: int = ...) -> _References:
        """The fields that refer to an entity, which may be dead. With none, every reference to a dead
        one."""
    def spawn(self, components: Mapping[str, Any], state: str | None = ..., parent: int | str | None = ...) -> _Spawned:
        """Create an entity from component types that the world knows."""
    def despawn(self, entity: int | str | None = ..., where: str | None = ...) -> _Despawned:
        """Despawn one entity, or all that match a filter. Their descendants go too."""
    def set(
        self, entity: int | str | None = ..., path: str = ..., value: Any = ..., where: str | None = ...
    ) -> _Written:
        """Change one field of a component, in one entity or in all that match a filter."""
    def add(self, entity: int | str, component: str, fields: Mapping[str, Any] | None = ...) -> _EntityRow:
        """Give an entity a component, or replace the one that it has."""
    def remove(self, entity: int | str, component: str) -> _EntityRow:
        """Take a component from an entity, if it has one."""
    def reparent(self, entity: int | str, parent: int | str | None = ...) -> _EntityRow:
        """Make an entity the last child of another. With no `parent`, detach it."""
    def components(self) -> _ComponentTypes:
        """Every component type that the world knows, with its fields and how many entities have it."""
    def archetypes(self) -> _ArchetypeList:
        """The tables that entities are stored in, the largest first."""
    def resources(self, name: str | None = ...) -> _ResourceList:
        """Every resource with its value, or just one."""
    def variables(self, name: str | None = ...) -> _VariableList:
        """The game's globals, and the locals of the functions that its loop runs in."""
    def undo(self, skip: int = ...) -> _Edit:
        """Take back the newest edit that stands. The objects that were there come back, and so do
        ids."""
    def redo(self) -> _Edit:
        """Make the edit that was last undone again. A new edit ends that chance."""
    def systems(self) -> _Systems:
        """Every system in run order, with the time that it takes."""
    def frames(
        self, limit: int | None = ..., slowest: bool = ..., width: int | None = ..., systems: bool = ...
    ) -> _Frames:
        """The time that each of the last 3,600 frames took, oldest first, with its slowest systems."""
    def profile(self, frames: int = ..., system: str | None = ...) -> _Functions:
        """Profile the next frames, or one system in them, and give the functions with the most time of
        their own."""
    def plots(self, width: int | None = ...) -> _PlotList:
        """Each plot's samples from the last 3,600 frames."""
    def logs(self, since: int | None = ..., level: int | str | None = ..., limit: int | None = ...) -> _Logs:
        """Recent records from Python's `logging`, oldest first."""
    def map(self, width: int, height: int, where: str | None = ..., position: str | None = ...) -> _Map:
        """Count entities by cell and state, on a grid that spans them all."""
    def unwatch(self, watch: int) -> _WatchId:
        """End one of this connection's watches."""
    def wait(
        self,
        state: str | None = ...,
        where: str | None = ...,
        count: int | None = ...,
        timeout: float = ...,
        paced: bool = ...,
    ) -> _Reached:
        """Wait until `state` is on top and `where` holds: an entity matches it, or it is true of the
        resources."""
    def freeze(self) -> _Info:
        """Stop the world's time. It stays frozen when this client leaves."""
    def unfreeze(self) -> _Info:
        """Let the world's time run again."""
    def speed(self, factor: float) -> _Info:
        """Slow the world down or speed it up, by scaling each frame's `dt`."""
    def step(self, frames: int = ..., dt: float | None = ..., until: str | None = ...) -> _Stepped:
        """Freeze the world, and run some frames as fast as possible, each as a turn of the game's own
        loop."""
    def changes(
        self,
        since: int | None = ...,
        entity: int | str | None = ...,
        limit: int | None = ...,
        path: str | None = ...,
        exclude: str | Sequence[str] | None = ...,
        resource: str | None = ...,
    ) -> _Changes:
        """Recent changes to what is traced, oldest first, each with its cause. A resource's have
        `entity` 0."""
    def timeline(self) -> _Timeline:
        """List the frames that have a checkpoint, and the memory that they hold."""
    def rewind(self, frame: int) -> _Info:
        """Go to the newest checkpoint at or before a frame, and freeze."""
    def diff(self, from_frame: int, to_frame: int | None = ..., where: str | None = ..., limit: int = ...) -> _Diff:
        """Show what was spawned, despawned and changed between two frames."""
    def why(
        self,
        entity: int | str | None = ...,
        path: str = ...,
        limit: int = ...,
        exclude: str | Sequence[str] | None = ...,
    ) -> _Writes:
        """The last changes to a value, newest first, each with the line that made it and that line's
        variables."""
    def when(self, where: str, limit: int = ...) -> _Hits:
        """The last times that an entity, or the world, started to match a filter, newest first."""
    def series(
        self,
        entity: int | str | None = ...,
        path: str | None = ...,
        from_frame: int | None = ...,
        to_frame: int | None = ...,
        width: int = ...,
        count: str | None = ...,
    ) -> _Series:
        """A number in each frame of the run, or with `count` how many entities matched a filter."""
    def retry(self, frame: int | None = ..., never: str | None = ...) -> _Retried:
        """Play the recorded code up to a frame, swap in the code on disk, and say whether the rest
        still fails."""
    def print(
        self, location: str, expression: str | None = ..., condition: str | None = ..., limit: int = ...
    ) -> _Printed:
        """Add a print to the past: an expression's value just before a line ran, for its last hits,
        newest first."""
    def coverage(self, file: str | None = ...) -> _Coverage:
        """The lines of the game's files that ran in the whole run, and those that never did."""
    def pixel(self, x: int, y: int) -> _Pixel:
        """The lines that changed a pixel as the latest picture was drawn, newest first, each with its
        variables."""
    def source(self, file: str) -> _Source:
        """One of the game's files as it ran, whatever is on disk today."""
    def seek(self, frame: int | None = ..., update: int | None = ...) -> _Info:
        """In a replay, go to the start of a frame, forwards or backwards. With no params, go to the
        crash or the end."""
    def verify(self) -> _Verdict:
        """Replay the whole run, and say whether that is exact. If it is not, say where and why."""
    def overview(self, width: int = ...) -> _Overview:
        """Show the whole recorded run at a glance: its frame times, states, stops and crash."""
    def screenshot(self, width: int | None = ..., height: int | None = ..., raw: bool = ...) -> _Screenshot:
        """Take a picture of the game's window, as a PNG in base64."""
    def reload(self) -> _Reloaded:
        """Put the edits that you have saved into the running game, and keep its state."""
    def eval(self, code: str) -> _Evaluated:
        """Run Python code in the game, if its server has `allow_eval=True`."""

class _AsyncRpcCommands:
    def discover(self) -> Coroutine[Any, Any, _OpenRpc]:
        """Describe every command, the game's own too, as an OpenRPC document."""
    def cancel(self, id: int | str) -> Coroutine[Any, Any, _Cancelled]:
        """End a request that is under way, such as a long read, a `wait` or a `step`. It fails as
        `cancelled`."""

class _AsyncResourceCommands:
    def set(self, path: str, value: Any) -> Coroutine[Any, Any, _Previous]:
        """Change one field of a resource, or a variable. The value must be of the type that is
        there."""

class _AsyncEditsCommands:
    def __call__(self) -> Coroutine[Any, Any, _Edits]:
        """Each `set`, `resource.set`, `add`, `remove`, `spawn`, `despawn` and `reparent` so far, oldest
        first."""
    def export(self) -> Coroutine[Any, Any, _Script]:
        """The edits that stand, one line for each path, as a script for `tecs-debug run` on the next
        start."""

class _AsyncSystemCommands:
    def enable(self, name: str) -> Coroutine[Any, Any, _Systems]:
        """Turn a system back on."""
    def disable(self, name: str) -> Coroutine[Any, Any, _Systems]:
        """Turn a system off, until it is enabled or the server closes."""

class _AsyncPlotCommands:
    def add(
        self, entity: int | str | None = ..., path: str | None = ..., count: str | None = ...
    ) -> Coroutine[Any, Any, _PlotRow]:
        """Sample a number after every frame: a field of an entity or a resource, or how many entities
        match `count`."""
    def remove(self, id: int) -> Coroutine[Any, Any, _PlotRow]:
        """End a plot, and forget its samples."""

class _AsyncBreakpointCommands:
    def add(
        self,
        on: Literal["change", "despawn", "error", "match", "pop", "push", "slow"],
        state: str | None = ...,
        where: str | None = ...,
        entity: int | str | None = ...,
        path: str | None = ...,
        ms: float | None = ...,
        paced: bool = ...,
    ) -> Coroutine[Any, Any, _BreakpointRow]:
        """Freeze the world at the end of the frame in which something happens. `info` then says
        what."""
    def list(self) -> Coroutine[Any, Any, _BreakpointList]:
        """List the breakpoints, and how often each was hit."""
    def remove(self, id: int) -> Coroutine[Any, Any, _BreakpointRow]:
        """Remove a breakpoint. A world that it froze stays frozen."""

class _AsyncTraceCommands:
    def add(
        self, entity: int | str | None = ..., resource: str | None = ..., where: str | None = ...
    ) -> Coroutine[Any, Any, _TraceList]:
        """Start noting every change to an entity or a resource, for `changes` to show."""
    def list(self) -> Coroutine[Any, Any, _TraceList]:
        """List what is traced."""
    def remove(
        self, entity: int | str | None = ..., resource: str | None = ..., where: str | None = ...
    ) -> Coroutine[Any, Any, _TraceList]:
        """Stop tracing an entity, by both key and id; or a resource; or a filter and its entities."""

class _AsyncRecordCommands:
    def start(self, budget_mb: float = ..., every: int | None = ...) -> Coroutine[Any, Any, _Timeline]:
        """Take a checkpoint now and more as the game runs, for `rewind` and `diff`."""
    def stop(self, discard: bool = ...) -> Coroutine[Any, Any, _Timeline]:
        """Take no more checkpoints. Those already taken stay, unless discarded."""

class _AsyncPastCommands:
    def open(self, idle: float = ...) -> Coroutine[Any, Any, _Opened]:
        """Start a replay of the run so far, which can be explored while the game plays on."""

class _AsyncSnapshotCommands:
    def save(self, name: str) -> Coroutine[Any, Any, _SnapshotFile]:
        """Save the world under a name, replacing any snapshot of that name."""
    def load(self, name: str) -> Coroutine[Any, Any, _Info]:
        """Replace the world with a saved one."""
    def list(self) -> Coroutine[Any, Any, _SnapshotList]:
        """List this game's snapshots, by name."""

class _AsyncInputCommands:
    def key(self, name: str, frames: int = ...) -> Coroutine[Any, Any, _Planned]:
        """Press a key, and let it go some frames later."""
    def down(self, name: str) -> Coroutine[Any, Any, _Planned]:
        """Hold a key down until `input.up`, even if this client leaves."""
    def up(self, name: str | None = ...) -> Coroutine[Any, Any, _Planned]:
        """Let a key go. With no name, let everything go, and drop the input that is queued."""
    def type(self, text: str) -> Coroutine[Any, Any, _Planned]:
        """Type text, all in one frame."""
    def click(
        self, x: float, y: float, button: Literal["left", "middle", "right"] | int = ...
    ) -> Coroutine[Any, Any, _Planned]:
        """Move the mouse and press a button, which comes up in the frame after."""
    def move(self, x: float, y: float) -> Coroutine[Any, Any, _Planned]:
        """Move the mouse."""
    def drag(self, x: float, y: float, to_x: float, to_y: float, frames: int = ...) -> Coroutine[Any, Any, _Planned]:
        """Press the left button, move in a straight line, and let go. It takes at least two frames."""
    def scroll(self, y: int, x: int = ...) -> Coroutine[Any, Any, _Planned]:
        """Turn the mouse's wheel."""

class AsyncCommands:
    rpc: _AsyncRpcCommands
    resource: _AsyncResourceCommands
    edits: _AsyncEditsCommands
    system: _AsyncSystemCommands
    plot: _AsyncPlotCommands
    breakpoint: _AsyncBreakpointCommands
    trace: _AsyncTraceCommands
    record: _AsyncRecordCommands
    past: _AsyncPastCommands
    snapshot: _AsyncSnapshotCommands
    input: _AsyncInputCommands
    def ping(self) -> Coroutine[Any, Any, _Pong]:
        """Check that the server answers, even while the game is stuck."""
    def stack(self) -> Coroutine[Any, Any, _Stack]:
        """Show where the game's thread is now, even while it is stuck."""
    def info(self) -> Coroutine[Any, Any, _Info]:
        """Show the game's name, frame, size and pace, and whether it is frozen."""
    def states(self) -> Coroutine[Any, Any, _States]:
        """The stack, every created state with its entities and policies, and likely mistakes."""
    def push(self, state: str, data: Any = ...) -> Coroutine[Any, Any, _TransitionResult]:
        """Push a state onto the stack."""
    def pop(self, result: Any = ...) -> Coroutine[Any, Any, _TransitionResult]:
        """Pop the top state off the stack."""
    def switch(self, state: str, data: Any = ...) -> Coroutine[Any, Any, _TransitionResult]:
        """Replace the top state with another."""
    def preview(
        self, action: Literal["pop", "push", "switch"], state: str | None = ...
    ) -> Coroutine[Any, Any, _Preview]:
        """What a push, pop or switch would do, without running any hook."""
    def history(self, since: int | None = ..., limit: int | None = ...) -> Coroutine[Any, Any, _EventList]:
        """Recent transitions with their causes, oldest first."""
    def entities(
        self,
        where: str | None = ...,
        state: str | None = ...,
        values: Sequence[str] | None = ...,
        sort: str | None = ...,
        offset: int = ...,
        limit: int = ...,
        tree: bool = ...,
        around: int | str | None = ...,
    ) -> Coroutine[Any, Any, _EntityPage]:
        """List entities, paused and disabled ones too."""
    def entity(self, entity: int | str) -> Coroutine[Any, Any, _EntityRow]:
        """One entity with all of its values."""
    def references(self, entity: int | str | None = ..., limit: int = ...) -> Coroutine[Any, Any, _References]:
        """The fields that refer to an entity, which may be dead. With none, every reference to a dead
        one."""
    def spawn(
        self, components: Mapping[str, Any], state: str | None = ..., parent: int | str | None = ...
    ) -> Coroutine[Any, Any, _Spawned]:
        """Create an entity from component types that the world knows."""
    def despawn(self, entity: int | str | None = ..., where: str | None = ...) -> Coroutine[Any, Any, _Despawned]:
        """Despawn one entity, or all that match a filter. Their descendants go too."""
    def set(
        self, entity: int | str | None = ..., path: str = ..., value: Any = ..., where: str | None = ...
    ) -> Coroutine[Any, Any, _Written]:
        """Change one field of a component, in one entity or in all that match a filter."""
    def add(
        self, entity: int | str, component: str, fields: Mapping[str, Any] | None = ...
    ) -> Coroutine[Any, Any, _EntityRow]:
        """Give an entity a component, or replace the one that it has."""
    def remove(self, entity: int | str, component: str) -> Coroutine[Any, Any, _EntityRow]:
        """Take a component from an entity, if it has one."""
    def reparent(self, entity: int | str, parent: int | str | None = ...) -> Coroutine[Any, Any, _EntityRow]:
        """Make an entity the last child of another. With no `parent`, detach it."""
    def components(self) -> Coroutine[Any, Any, _ComponentTypes]:
        """Every component type that the world knows, with its fields and how many entities have it."""
    def archetypes(self) -> Coroutine[Any, Any, _ArchetypeList]:
        """The tables that entities are stored in, the largest first."""
    def resources(self, name: str | None = ...) -> Coroutine[Any, Any, _ResourceList]:
        """Every resource with its value, or just one."""
    def variables(self, name: str | None = ...) -> Coroutine[Any, Any, _VariableList]:
        """The game's globals, and the locals of the functions that its loop runs in."""
    def undo(self, skip: int = ...) -> Coroutine[Any, Any, _Edit]:
        """Take back the newest edit that stands. The objects that were there come back, and so do
        ids."""
    def redo(self) -> Coroutine[Any, Any, _Edit]:
        """Make the edit that was last undone again. A new edit ends that chance."""
    def systems(self) -> Coroutine[Any, Any, _Systems]:
        """Every system in run order, with the time that it takes."""
    def frames(
        self, limit: int | None = ..., slowest: bool = ..., width: int | None = ..., systems: bool = ...
    ) -> Coroutine[Any, Any, _Frames]:
        """The time that each of the last 3,600 frames took, oldest first, with its slowest systems."""
    def profile(self, frames: int = ..., system: str | None = ...) -> Coroutine[Any, Any, _Functions]:
        """Profile the next frames, or one system in them, and give the functions with the most time of
        their own."""
    def plots(self, width: int | None = ...) -> Coroutine[Any, Any, _PlotList]:
        """Each plot's samples from the last 3,600 frames."""
    def logs(
        self, since: int | None = ..., level: int | str | None = ..., limit: int | None = ...
    ) -> Coroutine[Any, Any, _Logs]:
        """Recent records from Python's `logging`, oldest first."""
    def map(
        self, width: int, height: int, where: str | None = ..., position: str | None = ...
    ) -> Coroutine[Any, Any, _Map]:
        """Count entities by cell and state, on a grid that spans them all."""
    def unwatch(self, watch: int) -> Coroutine[Any, Any, _WatchId]:
        """End one of this connection's watches."""
    def wait(
        self,
        state: str | None = ...,
        where: str | None = ...,
        count: int | None = ...,
        timeout: float = ...,
        paced: bool = ...,
    ) -> Coroutine[Any, Any, _Reached]:
        """Wait until `state` is on top and `where` holds: an entity matches it, or it is true of the
        resources."""
    def freeze(self) -> Coroutine[Any, Any, _Info]:
        """Stop the world's time. It stays frozen when this client leaves."""
    def unfreeze(self) -> Coroutine[Any, Any, _Info]:
        """Let the world's time run again."""
    def speed(self, factor: float) -> Coroutine[Any, Any, _Info]:
        """Slow the world down or speed it up, by scaling each frame's `dt`."""
    def step(self, frames: int = ..., dt: float | None = ..., until: str | None = ...) -> Coroutine[Any, Any, _Stepped]:
        """Freeze the world, and run some frames as fast as possible, each as a turn of the game's own
        loop."""
    def changes(
        self,
        since: int | None = ...,
        entity: int | str | None = ...,
        limit: int | None = ...,
        path: str | None = ...,
        exclude: str | Sequence[str] | None = ...,
        resource: str | None = ...,
    ) -> Coroutine[Any, Any, _Changes]:
        """Recent changes to what is traced, oldest first, each with its cause. A resource's have
        `entity` 0."""
    def timeline(self) -> Coroutine[Any, Any, _Timeline]:
        """List the frames that have a checkpoint, and the memory that they hold."""
    def rewind(self, frame: int) -> Coroutine[Any, Any, _Info]:
        """Go to the newest checkpoint at or before a frame, and freeze."""
    def diff(
        self, from_frame: int, to_frame: int | None = ..., where: str | None = ..., limit: int = ...
    ) -> Coroutine[Any, Any, _Diff]:
        """Show what was spawned, despawned and changed between two frames."""
    def why(
        self,
        entity: int | str | None = ...,
        path: str = ...,
        limit: int = ...,
        exclude: str | Sequence[str] | None = ...,
    ) -> Coroutine[Any, Any, _Writes]:
        """The last changes to a value, newest first, each with the line that made it and that line's
        variables."""
    def when(self, where: str, limit: int = ...) -> Coroutine[Any, Any, _Hits]:
        """The last times that an entity, or the world, started to match a filter, newest first."""
    def series(
        self,
        entity: int | str | None = ...,
        path: str | None = ...,
        from_frame: int | None = ...,
        to_frame: int | None = ...,
        width: int = ...,
        count: str | None = ...,
    ) -> Coroutine[Any, Any, _Series]:
        """A number in each frame of the run, or with `count` how many entities matched a filter."""
    def retry(self, frame: int | None = ..., never: str | None = ...) -> Coroutine[Any, Any, _Retried]:
        """Play the recorded code up to a frame, swap in the code on disk, and say whether the rest
        still fails."""
    def print(
        self, location: str, expression: str | None = ..., condition: str | None = ..., limit: int = ...
    ) -> Coroutine[Any, Any, _Printed]:
        """Add a print to the past: an expression's value just before a line ran, for its last hits,
        newest first."""
    def coverage(self, file: str | None = ...) -> Coroutine[Any, Any, _Coverage]:
        """The lines of the game's files that ran in the whole run, and those that never did."""
    def pixel(self, x: int, y: int) -> Coroutine[Any, Any, _Pixel]:
        """The lines that changed a pixel as the latest picture was drawn, newest first, each with its
        variables."""
    def source(self, file: str) -> Coroutine[Any, Any, _Source]:
        """One of the game's files as it ran, whatever is on disk today."""
    def seek(self, frame: int | None = ..., update: int | None = ...) -> Coroutine[Any, Any, _Info]:
        """In a replay, go to the start of a frame, forwards or backwards. With no params, go to the
        crash or the end."""
    def verify(self) -> Coroutine[Any, Any, _Verdict]:
        """Replay the whole run, and say whether that is exact. If it is not, say where and why."""
    def overview(self, width: int = ...) -> Coroutine[Any, Any, _Overview]:
        """Show the whole recorded run at a glance: its frame times, states, stops and crash."""
    def screenshot(
        self, width: int | None = ..., height: int | None = ..., raw: bool = ...
    ) -> Coroutine[Any, Any, _Screenshot]:
        """Take a picture of the game's window, as a PNG in base64."""
    def reload(self) -> Coroutine[Any, Any, _Reloaded]:
        """Put the edits that you have saved into the running game, and keep its state."""
    def eval(self, code: str) -> Coroutine[Any, Any, _Evaluated]:
        """Run Python code in the game, if its server has `allow_eval=True`."""
