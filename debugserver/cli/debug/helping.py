"""`tecs-debug help [COMMAND]`. What it says of commands comes from `rpc.discover`."""

import json
import textwrap
from typing import Any

from debugserver.cli.debug import output
from debugserver.cli.debug.options import CliOptions, UsageError
from debugserver.client import NoGameError
from debugserver.protocol.catalog import BUILT_IN_PREFIX, Catalog, CommandInfo, ParamInfo
from debugserver.protocol.display import block, pairs
from debugserver.protocol.reports import built_in_name
from debugserver.protocol.text import printable

USAGE = """\
Usage: tecs-debug [--url URL | --game NAME] [--wait SECONDS] [--json | --table] [--all] COMMAND …

Send a command to a running game:
  tecs-debug push pause
  tecs-debug entities "Enemy and Health.hp < 5" values=Health limit=5
  tecs-debug set player Health.hp 3

Options:
  --url URL       The game's URL. The default is TECS_URL, or the only running game.
  --game NAME     The name or pid of a game on this machine.
  --wait SECONDS  How long to wait for the game to start.
  --json          Print JSON, which is the default in a pipe.
  --table         Print tables, which is the default on a terminal.
  --all           Fetch every page.
  --output FILE   Save the picture of `screenshot`, the script of `edits.export`, or `coverage` as LCOV.

Exit status: 0 done, 1 refused, 2 bad usage, 3 no game reached."""

VERBS = {
    "list": ("list", "List the running games."),
    "help": ("help [all | COMMAND]", "Show the commonest commands, list them all, or explain one."),
    "watch": ("watch COMMAND … [hz=10]", "Show a command's result whenever it changes."),
    "run": (
        "run [--strict] FILE",
        "Run a command a line, up to the first failure. - is standard input. --strict fails if the game crashes.",
    ),
    "demo": ("demo [--entities N]", "Run the demo game. It also takes --seed S and --name NAME."),
    "mcp": ("mcp", "Serve the game's commands as MCP tools, over stdio."),
}

# It fits a screen of 80×24.
_COMMON = """\
Usage: tecs-debug [--game NAME] [--json] COMMAND …

Look
  states                              The state stack
  entities "Enemy and Health.hp < 5"  The entities that match a filter
  entity player                       One entity, with all its values
  variables                           The game's globals
Change
  push pause | pop                    Enter a state, or leave the top one
  set player Health.hp 3              Change a value. `undo` takes it back.
  reload                              Swap in your edited code
Control time
  freeze | unfreeze | step 10         Stop, go on, or run some frames
  breakpoint.add match where=FILTER   Freeze when something happens
Ask the past, in a game under tecs-play
  why player Health.hp                The lines that last changed a value
  when "score > 100"                  When a filter became true
  print rules.py:83 "d, enemy.mode"   What a line saw, each time that it ran
  retry                               Whether your edit fixes the crash
{own}
`help all` lists every command and option. `help COMMAND` explains one."""

_ACCESS = {
    "read": "It only reads, so it can be watched.",
    "debugger": "It changes only the debugger's own state.",
    "write": "A read-only game refuses it.",
}


def print_usage() -> None:
    print(USAGE, "", "Its own verbs:", *_indented(list(VERBS.values())), sep="\n")


def help(options: CliOptions) -> None:
    if len(options.words) > 2:
        raise UsageError("help takes at most one command.")
    name = options.words[1] if len(options.words) == 2 else None
    if name in VERBS and not options.json:
        print("Usage: tecs-debug {}\n\n{}".format(*VERBS[name]))
        return
    document, note = _discover(options)
    catalog = Catalog(document)
    wants_all = name == "all" and name not in catalog
    name = None if wants_all else name
    command = None if name is None else catalog.command(name)
    if options.json:
        output.print_json(_description(document, name) if name else document)
    elif command:
        print(*_explain(command), sep="\n")
    elif not wants_all:
        own = ", ".join(printable(each.name) for each in catalog if not built_in_name(each.name, catalog))
        print(_COMMON.format(own=own and f"This game's own\n  {textwrap.shorten(own, 78, placeholder=' …')}\n"))
    else:
        print_usage()
        summaries = [(each.name, printable(each.summary)) for each in catalog if each.name not in VERBS]
        print("", note, *_indented(summaries), "", "`tecs-debug help COMMAND` explains one.", sep="\n")


def _description(document: dict[str, Any], name: str) -> Any:
    by_name = {each["name"]: each for each in document["methods"]}
    return by_name.get(name) or by_name[name.removeprefix(BUILT_IN_PREFIX)]


def _discover(options: CliOptions) -> tuple[dict[str, Any], str]:
    try:
        with options.connect() as game:
            return game.call("rpc.discover"), "The game's commands:"
    except NoGameError:
        if options.target or options.wait:
            raise
    from debugserver.server.offline import built_in_document  # Slow to import, so only when there is no game.

    return built_in_document(), "The built-in commands (no game was reached, and a game may add its own):"


def _explain(command: CommandInfo) -> list[str]:
    lines = [f"Usage: tecs-debug {printable(command.usage)}", ""]
    for paragraph in [*command.description.split("\n\n"), _ACCESS[command.access]]:
        is_laid_out = paragraph.startswith((" ", "-"))
        lines += [*block(paragraph if is_laid_out else textwrap.fill(paragraph, min(output.width(), 100))), ""]
    if command.params:
        lines += ["Params, by position or as name=value:"]
        lines += _indented([(param.name, printable(_describe(param))) for param in command.params])
    return lines if command.params else lines[:-1]


def _describe(param: ParamInfo) -> str:
    takes = [json.dumps(choice) for choice in param.choices] or [t for t in param.types if t != "null"]
    facts = [" or ".join(takes) or "any JSON value"]
    if param.required:
        facts.append("required")
    elif param.schema.get("default") is not None:
        facts.append(f"default {json.dumps(param.schema['default'])}")
    return f"{param.description} ({'; '.join(facts)})".lstrip()


def _indented(items: list[tuple[str, str]]) -> list[str]:
    return [f"  {line}" for line in pairs(items, output.width() - 2)]
