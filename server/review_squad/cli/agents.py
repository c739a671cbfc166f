"""The commands for coding agents. An agent waits for a hook at every turn, so imports are inside each command."""

import json
import sys
from pathlib import Path
from typing import Any

import click

from review_squad.agents.supervisor import failure, supervise
from review_squad.cli.output import format_option, note, say_in, say_json
from review_squad.domain.conversation import MAX_HOOK_SECONDS
from review_squad.service.startup import lean_imports

_ALIASES = {"claude-code": "claude"}


@click.command()
@click.option(
    "--folder",
    type=click.Path(exists=True, file_okay=False, resolve_path=True, path_type=Path),
    default=".",
    help="The project, if the agent starts its servers somewhere else.",
)
@click.option(
    "--wait",
    type=click.FloatRange(0, min_open=True),
    metavar="SECONDS",
    help="For an agent that ends long calls: code_review returns after this time, and its review goes on.",
)
def mcp(folder: Path, wait: float | None) -> None:
    """Run the MCP server on standard input and output."""
    with lean_imports():
        from review_squad.service.turns.tools import load_sdks_ahead, plan_ahead

        plan_ahead(folder)  # before the MCP SDK's imports, so that both run at once
        from review_squad.agents.mcp_server import create_server

    server = create_server(folder, wait)
    load_sdks_ahead(folder)
    server.run()


@click.command()
@format_option
def opinions(style: str) -> None:
    """List the second opinions on answers and on coding agents' turns."""
    from review_squad.cli import terminal
    from review_squad.report.opinions import opinions_json, opinions_report
    from review_squad.service.turns.listing import list_opinions
    from review_squad.service.workspace import Workspace

    listing = list_opinions(Workspace.at(Path.cwd()))
    if style == "json":
        say_json(opinions_json(listing))
    else:
        click.echo(opinions_report(listing, terminal.layout()))


class HookCommands(click.Group):
    """Keeps usage errors from exiting with 2 where an agent may be the caller, as it takes 2 for "keep working"."""

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        try:
            return super().parse_args(ctx, args)
        except click.UsageError as error:
            error.show()
            ctx.exit(1)

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except click.UsageError as error:
            if ctx.invoked_subcommand in ("start", "reply", "stop"):
                return _answer(*failure(error.format_message()))
            error.show()
            ctx.exit(2 if ctx.invoked_subcommand else 1)


@click.group(cls=HookCommands)
def hook() -> None:
    """Put a coding agent's turns through the quality gate."""


def _event_command(kind: str, summary: str) -> None:
    @hook.command(kind, help=f"{summary} The agent runs this, with its event on standard input.")
    @click.option(
        "--seconds",
        type=click.FloatRange(1, MAX_HOOK_SECONDS),
        default=MAX_HOOK_SECONDS,
        help="The most that it takes.",
    )
    def run(seconds: float) -> None:
        if sys.stdin.isatty():
            raise click.UsageError("A coding agent runs this. To set that up: review-squad hook install AGENT")
        # Unbuffered: a thread that is stuck in a buffered read would abort the interpreter at its exit.
        _answer(*supervise(kind, getattr(sys.stdin.buffer, "raw", sys.stdin.buffer), seconds))


_event_command("start", "Record the working tree when a turn begins.")
_event_command("reply", "Record Cursor's reply.")
_event_command("stop", "Audit a finished turn and review what it changed.")


def _answer(output: dict[str, Any], notices: list[str]) -> None:
    for notice in notices:
        note(f"review-squad: {notice}")
    if output:
        click.echo(json.dumps(output))


@hook.command()
@click.argument("agent", metavar="claude|codex|cursor", type=click.Choice(["claude", "codex", "cursor", *_ALIASES]))
@click.option("--user", is_flag=True, help="For all your projects, in place of this one.")
@click.option("--undo", is_flag=True, help="Take the hooks out again.")
@format_option
def install(agent: str, user: bool, undo: bool, style: str) -> None:
    """Add the hooks to an agent's settings, and keep all else there."""
    from review_squad.service.turns.install import set_up_hooks
    from review_squad.service.workspace import Workspace

    result = set_up_hooks(Workspace.at(Path.cwd()), _ALIASES.get(agent, agent), for_user=user, undo=undo)
    as_json = {"file": str(result.file), "changed": result.changed, "text": " ".join(result.lines)}
    say_in(style, "\n".join(result.lines), as_json)


@hook.command()
@click.option("--yes/--no", "allowed", default=True, help="Allow it, which is the default, or forbid it.")
@format_option
def allow(allowed: bool, style: str) -> None:
    """Choose whether agents' turns in this repository may go to your hosted model."""
    from review_squad.service.setup.consent import allow_turns
    from review_squad.service.workspace import Workspace

    outcome = allow_turns(Workspace.at(Path.cwd()), allowed)
    say_in(style, outcome, {"allowed": allowed, "text": outcome})


@hook.command("hand-back")
@click.argument("name", metavar="[ID]", required=False)
@click.option("--comment", type=int, metavar="N", help="Only this comment, counted from 0.")
@format_option
def hand_back(name: str | None, comment: int | None, style: str) -> None:
    """Hand a second opinion on a turn back to its agent; by default, the latest."""
    from review_squad.report.opinions import delivery_notice
    from review_squad.service.turns import hand_back as service
    from review_squad.service.workspace import Workspace

    waiting = service.hand_back(Workspace.at(Path.cwd()), name, comment)
    delivery = delivery_notice(waiting.agent)
    say_in(style, waiting.text, {"text": waiting.text, "delivery": delivery})
    note(delivery)
