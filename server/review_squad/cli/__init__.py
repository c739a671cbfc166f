"""The command line: parses, calls the service and prints."""

import gc
import pkgutil
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from typing import Any

import click

from review_squad import __version__
from review_squad.cli.output import checked_output, note
from review_squad.domain.errors import SquadError
from review_squad.service.startup import standby

# Each command's module and function. A module is imported only when its command runs, to keep the start quick.
COMMANDS = {
    "serve": "serve:serve",
    "review": "review:review",
    "findings": "findings:findings",
    "reconsider": "reconsider:reconsider",
    "dismiss": "findings:dismiss",
    "restore": "findings:restore",
    "retry": "reconsider:retry",
    "opinions": "agents:opinions",
    "ask": "assist:ask",
    "fix": "assist:fix",
    "prove": "assist:prove",
    "setup": "setup:setup",
    "doctor": "doctor:doctor",
    "usage": "usage:usage",
    "allow": "consent:allow",
    "eval": "evaluate:evaluate",
    "mcp": "agents:mcp",
    "hook": "agents:hook",
    "swarm": "swarm:swarm",
}
_REVIEWING = ("review", "mcp")  # their second process starts before their imports


@contextmanager
def _exit_on_error() -> Iterator[None]:
    """Gives each failure its own exit status. click would use 1, which here means a finding at or above --fail-on."""
    try:
        with checked_output():
            yield
    except SquadError as error:
        note(f"review-squad: {error}")
        sys.exit(error.exit_status)
    except KeyboardInterrupt:
        note("review-squad: stopped.")
        sys.exit(130)


@cache
def _command(name: str) -> click.Command:
    gc.disable()  # what imports make lives for ever
    try:
        command: click.Command = pkgutil.resolve_name(f"{__name__}.{COMMANDS[name]}")
        return command
    finally:
        gc.freeze()
        gc.enable()


class CommandTable(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        return _command(cmd_name) if cmd_name in COMMANDS else None

    def resolve_command(
        self, ctx: click.Context, args: list[str]
    ) -> tuple[str | None, click.Command | None, list[str]]:
        if args[0] in _REVIEWING and not ctx.resilient_parsing:
            ctx.with_resource(standby())
        return super().resolve_command(ctx, args)

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        with _exit_on_error():  # this prints --help and --version
            return super().parse_args(ctx, args)

    def invoke(self, ctx: click.Context) -> Any:
        with _exit_on_error():
            return super().invoke(ctx)


@click.group(cls=CommandTable, name="review-squad", context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(__version__)
def main() -> None:
    """A squad of model reviewers that reads your change."""
