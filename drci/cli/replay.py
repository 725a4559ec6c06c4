"""`drci replay`: what drci would have said of past pull requests, and whether it was right."""

import logging
import os
import re
import sys
from contextlib import ExitStack
from math import ceil
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING
from urllib.parse import quote

import click

from drci.cli.loading import loading
from drci.cli.progress import Reporter
from drci.model import UserError

if TYPE_CHECKING:
    from drci.bot.standalone.replay.shelf import Shelf
    from drci.history.hindsight import Trial

REPOSITORY = re.compile(
    r"(?:https?://(?:www\.)?(?P<host>[\w.:-]+)/)?(?P<name>[\w-]+/(?!\.+/?$)[\w.-]+?)(?:\.git)?/?",
    re.ASCII,
)
PERMISSIONS = "the token must read Actions, commit statuses, contents and pull requests"
# Raised whenever what is cached changes its form.
CACHE_FOLDER = "replay-1"
INTERRUPTED = 130


@click.command()
@click.argument("repository", metavar="OWNER/REPO")
@click.option(
    "--last",
    type=click.IntRange(min=1),
    default=200,
    show_default=True,
    metavar="N",
    help="How many of the pull requests that were closed last.",
)
@click.option(
    "--config", type=Path, metavar="FILE", help="Also list the verdicts that this config changes."
)
@click.option(
    "--format",
    "form",
    type=click.Choice(["text", "json", "html"]),
    default="text",
    show_default=True,
)
def replay(repository: str, last: int, config: Path | None, form: str) -> None:
    """Judge past pull requests with the evidence of their time, and check what happened next.

    It needs only GITHUB_TOKEN, and writes nothing to GitHub. What it fetches is cached, so a run
    that was stopped goes on where it was.
    """
    with ExitStack() as stack:
        try:
            result = _replay(repository, last, config, form, stack)
        except KeyboardInterrupt:
            click.echo("\ndrci: stopped; run the same command again to go on from here", err=True)
            raise click.exceptions.Exit(INTERRUPTED) from None
    encoding = sys.stdout.encoding if form == "text" else "utf-8"
    click.echo(result.encode(encoding, "backslashreplace"))


def _replay(repository: str, last: int, config: Path | None, form: str, stack: ExitStack) -> str:
    with loading():
        from drci.bot.standalone import replay
        from drci.bot.standalone.replay.archive import Archive
        from drci.cli.with_token import check_host, repo_named, token
        from drci.github.patience import PatientApi
        from drci.github.token import TokenOwner
        from drci.history.hindsight import review
        from drci.report.replay import render
        from drci.settings import load_settings

    settings = load_settings()
    if not (named := REPOSITORY.fullmatch(repository.strip())):
        raise UserError(f"{repository!r} names no repository; write OWNER/REPO, or give its URL")
    check_host(named["host"], settings.web_url)
    tried = _tried(config) if config else None

    progress = Reporter(lambda: f"{api.requests} requests")
    stack.callback(progress.clear)
    _warn_through(progress, stack)
    api = PatientApi(settings.github_url, token(), lambda wait: progress.say(_waiting(wait)))
    with repo_named(named["name"], TokenOwner(api), settings, PERMISSIONS) as repo:
        host = quote(settings.github_url.partition("://")[2], safe="")
        shelf = _shelf(f"{host}-{repo.id}", progress, stack)
        archive = Archive(api, repo, shelf, api.answered_at, settings.time_scale)
        past, data = replay.replay(archive, settings, last, tried, progress)
    shelf.forget_unused()
    if archive.failed:
        count = len(archive.failed)
        progress.say(f"GitHub failed on {count} of the requests; run this again to fill the gaps")
    progress.say(f"done, with {api.requests} requests to GitHub's API")
    return render(review(past, data), form)


def _tried(path: Path) -> "tuple[Trial, bytes]":
    from drci.config import parse_config, read_config_file
    from drci.history.hindsight import Trial

    text = read_config_file(path)
    return Trial(str(path), parse_config(text, str(path))), text


def _shelf(name: str, progress: Reporter, stack: ExitStack) -> "Shelf":
    from drci.bot.standalone.replay.shelf import Shelf

    home = os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache")  # noqa: PTH111 (Path raises without a home)
    folder = Path(home, "drci", CACHE_FOLDER, name)
    try:
        return Shelf(folder)
    except OSError as error:
        progress.say(f"nothing is cached, as {folder} cannot be made ({error.strerror})")
        return Shelf(Path(stack.enter_context(TemporaryDirectory(prefix="drci-"))))


def _warn_through(progress: Reporter, stack: ExitStack) -> None:
    logger = logging.getLogger("drci")
    stack.callback(setattr, logger, "propagate", logger.propagate)
    stack.callback(logger.removeHandler, progress)
    logger.addHandler(progress)
    logger.propagate = False


def _waiting(seconds: float) -> str:
    wait = f"{ceil(seconds)} s" if seconds < 120 else f"{ceil(seconds / 60)} min"
    return f"GitHub's rate limit is reached; waiting {wait}. Ctrl-C loses nothing."
