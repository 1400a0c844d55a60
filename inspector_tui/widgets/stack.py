"""The state stack, top first, with what a pop would do and the states that are not on it."""

from collections.abc import Iterator
from typing import Any

from textual.content import Content

from debugserver.protocol.display import show_cell
from inspector_tui.game.game import NO_STATE, Game
from inspector_tui.kit.keys import activate, key
from inspector_tui.kit.notices import say
from inspector_tui.kit.prompt import Option, Question, ask
from inspector_tui.kit.rows import Line, LineList
from inspector_tui.kit.text import MUTED, NOTABLE, Part, hanging, line, spread
from inspector_tui.widgets.entities import show_entities

State = dict[str, Any]


class StackPane(LineList):
    HELP_TITLE = "Stack"
    HELP = "The top state is first. Beneath a state are its policies: what it does on entering, blur, focus and exit."
    BORDER_TITLE = "Stack"
    weight = 5

    def __init__(self, game: Game) -> None:
        super().__init__()
        self._game = game
        self._preview = game.link.feed(self, "preview", lambda: {"action": "pop"}, hz=5)

    def on_mount(self) -> None:
        for source in (self._game.states, self._game.scope, self._preview):
            source.subscribe(self, self.rebuild)

    def on_blur(self) -> None:
        self.rebuild()

    def placeholder(self) -> Content:
        return self._game.states.if_empty("")

    def picked(self, row: Line) -> None:
        self.call_next(self.rebuild)

    def clicked(self, row: Line, times: int) -> None:
        self.choose()

    def build(self) -> list[Line]:
        if self._game.states.result is None:
            return []
        stack = self._game.states.result["stack"]
        in_hand = [self.current.subject] if self.current and self.has_focus else []
        if self.width:
            self.want(len(list(self._lines(self._game.state_names()))), keep=True)
        # As many policies as there is room for: everyone's, the stack's, or just one state's.
        for opened in (self._game.state_names(), stack + in_hand, in_hand or stack[-1:]):
            if len(rows := list(self._lines(opened))) <= self.page:
                break
        return rows

    def _lines(self, opened: list[str]) -> Iterator[Line]:
        result = self._game.states.result
        states = {state["name"]: state for state in result["states"]}
        stack = result["stack"]
        for depth, name in reversed(list(enumerate(stack))):
            mark = "▶ " if depth == len(stack) - 1 else "  "
            yield from self._state(states[name], mark, (name, stack[:depth].count(name)), name in opened)
            if (data := result["data"][depth]) is not None:
                yield Line(line(("    data  ", MUTED), show_cell(data)))
        yield Line(self._row("  ", None, "", result["untagged"]), (None, 0))
        yield from self._note("pop: ", MUTED, self._pop_preview(stack))
        for warning in result["warnings"]:
            yield from self._note("! ", f"bold {NOTABLE}", [line((warning["message"], NOTABLE))])
        if others := [state for name, state in states.items() if name not in stack]:
            yield Line(line(("─ not pushed " + "─" * max(0, self.width - 13), MUTED)))
            for state in others:
                yield from self._state(state, "  ", (state["name"], 0), state["name"] in opened, is_pushed=False)

    def _state(
        self, state: State, mark: str, identity: tuple[str, int], is_open: bool, is_pushed: bool = True
    ) -> Iterator[Line]:
        count = state["entities"] if is_pushed else state["entities"] or None
        yield Line(self._row(mark, state["name"], _condition(state), count), identity, state["name"])
        for hook, policy in state["policies"].items() if is_open else ():
            yield Line(line((f"    {hook.removeprefix('on_'):<6}{_actions(policy)}", MUTED)))

    def _row(self, mark: str, name: str | None, condition: str, count: int | None) -> Content:
        style = self._game.style_of(name) + (" underline" if self._game.scope.state == (name,) else "")
        label = line((mark, self._game.style_of(name)), (NO_STATE, style) if name is None else (name, f"bold {style}"))
        figures = line((f"{condition} " if condition else "", NOTABLE), "" if count is None else f"{count:,}")
        return spread(label, figures, self.width)

    def _note(self, lead: str, style: str, texts: list[Content]) -> Iterator[Line]:
        for index, text in enumerate(texts):
            shown_lead = line((" " * len(lead) if index else lead, style))
            yield from map(Line, hanging(shown_lead, text, self.width))

    def _pop_preview(self, stack: list[str]) -> list[Content]:
        if not stack:
            return [line(("the stack is empty", MUTED))]
        texts = []
        for effect in (self._preview.result or {}).get("effects", []):
            if effect["action"]:
                state: Part = self._game.styled(effect["state"])
                texts.append(line(f"{effect['action']}s {effect['entities']:,} of ", state))
            if effect["call"]:
                texts.append(line(f"calls {effect['call']}()"))
        return texts or [line(("changes no entity" if self._preview.result else "…", MUTED))]

    def _pick_state(self, verb: str) -> None:
        def options() -> list[Option]:
            result = self._game.states.result or {"states": [], "stack": []}
            states = sorted(result["states"], key=lambda state: state["name"] in result["stack"])
            return [
                Option(each["name"], _arrival(each, result["stack"]), self._game.style_of(each["name"]))
                for each in states
            ]

        if self._game.states.result and not self._game.state_names():
            say(self, 'This game has no states. It makes one with world.create_state("name").')
        else:
            ask(self, Question(verb, lambda name: self._game.link.send(verb, state=name), options))

    @key("enter", "show entities", "Show only this state's entities, or all again", when=lambda self: self.current)
    def choose(self) -> None:
        assert self.current
        scope, chosen = self._game.scope, (self.current.subject,)
        scope.change(scope.filter, None if scope.state == chosen else chosen)
        show_entities(self)

    @key("p", "push", "Push a state", anywhere=True, edits=True, when=lambda self: self.display)
    def push(self) -> None:
        self._pick_state("push")

    @key("o", "pop", "Pop the top state", anywhere=True, edits=True, when=lambda self: self.display)
    def pop(self) -> None:
        self._game.link.send("pop")

    @key("P", "", "Switch the top state for another", anywhere=True, edits=True, when=lambda self: self.display)
    def switch(self) -> None:
        self._pick_state("switch")

    @key("0", "", "Go to the stack", anywhere=True, when=lambda self: self.display)
    def open(self) -> None:
        activate(self if self.display else self.screen.query_one("Components"))


def _condition(state: State) -> str:
    word = "disabled" if state["disabled"] > state["paused"] else "paused"
    return "" if not state[word] else word if state[word] == state["entities"] else f"{state[word]:,} {word} of"


def _actions(policy: dict[str, str | None]) -> str:
    return ", ".join(filter(None, (policy["action"], policy["call"] and f"{policy['call']}()")))


def _arrival(state: State, stack: list[str]) -> str:
    if state["name"] in stack:
        return "already on the stack"
    return f"calls {_actions(state['policies']['on_enter'])}" if "on_enter" in state["policies"] else ""
