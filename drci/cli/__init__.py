"""The command line. Each subcommand is imported only when it is used, to keep start-up short."""

import errno
import os
import sys
from contextlib import suppress
from importlib import import_module
from typing import Any

import click

from drci.cli.loading import loading
from drci.model import UserError

SUBCOMMANDS = (
    "triage",
    "run",
    "watch",
    "report",
    "pr",
    "replay",
    "serve",
    "worker",
    "doctor",
    "token",
    "rules",
)
# What action.yml runs. It comes from the same commit, so it is not part of the public interface.
HIDDEN = ("action",)
# click itself ends quietly when the reader of a pipe has gone.
NO_ROOM = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)


class LazyGroup(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(SUBCOMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in SUBCOMMANDS + HIDDEN:
            return None
        with loading():
            command: click.Command = getattr(import_module(f"drci.cli.{cmd_name}"), cmd_name)
        return command

    def main(self, *args: Any, **kwargs: Any) -> Any:
        try:
            return super().main(*args, **kwargs)
        except OSError as error:
            if error.errno not in NO_ROOM:
                raise
            target = error.filename or "the output"
            with suppress(OSError):
                click.echo(f"drci: cannot write {target}: {error.strerror}", err=True)
            _drop_unwritten_output()
            sys.exit(2)

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except UserError as error:
            click.echo(f"drci: {error}", err=True)
            ctx.exit(2)


def _drop_unwritten_output() -> None:
    """Python would try again as it exits, complain, and change the exit status."""
    for stream in filter(None, (sys.stdout, sys.stderr)):
        try:
            stream.flush()
        except OSError:
            os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())


@click.group(cls=LazyGroup, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="drci")
def main() -> None:
    """Find out what broke CI, whether the pull request is to blame, and what to do next."""
