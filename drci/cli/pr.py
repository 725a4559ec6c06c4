"""`drci pr`: one pull request's summary, from a token alone."""

import re
import sys
from html import unescape

import click

from drci.cli.loading import loading
from drci.model import UserError

NAME = r"(?P<name>[\w-]+/(?!\.+[/#])[\w.-]+)"
SHORT = re.compile(rf"{NAME}#(?P<number>\d{{1,9}})", re.ASCII)
ADDRESS = re.compile(
    rf"(?:https?://)?(?:www\.)?(?P<host>[\w.:-]+)/{NAME}/pull/(?P<number>\d{{1,9}})(?:[/?#].*)?",
    re.ASCII,
)
PERMISSIONS = (
    "the token must read Actions, commit statuses, contents and pull requests, "
    "and write pull requests for --post"
)


@click.command()
@click.argument("pull", metavar="OWNER/REPO#N")
@click.option("--post", is_flag=True, help="Also publish it, or update your earlier comment.")
@click.option("--roles", is_flag=True, help="Print each job's role, and why, instead.")
def pr(pull: str, post: bool, roles: bool) -> None:
    """Print a pull request's summary, with only GITHUB_TOKEN.

    It also takes the pull request's URL. It starts no job.
    """
    with loading():
        from drci.bot.standalone import one_pull
        from drci.cli.with_token import bot_in, check_host
        from drci.github.errors import NotFoundError
        from drci.report.comment import SUMMARY_MARKER
        from drci.report.roles import role_lines
        from drci.settings import load_settings

    settings = load_settings()
    host, name, number = _parse(pull)
    check_host(host, settings.web_url)
    with bot_in(name, settings, PERMISSIONS) as (bot, repo):
        try:
            summary, body = one_pull.summarise(bot, repo, number)
        except NotFoundError:
            if bot.store.of(repo.id).pulls.get(number):
                raise
            raise UserError(f"{name} has no pull request #{number}; check the number") from None
        if roles:
            click.echo("\n".join(role_lines(summary)) or "no job has run, and none is awaited")
        else:
            _print(body.removeprefix(SUMMARY_MARKER).strip())
        if post:
            click.echo(f"posted at {one_pull.post(bot, repo, number, body)}", err=True)


def _print(markdown: str) -> None:
    """A terminal gets it rendered, with its folds open."""
    if not sys.stdout.isatty():
        return click.echo(markdown)
    from rich.console import Console
    from rich.markdown import Markdown

    from drci.report.markdown import code

    def unfolded(fold: re.Match[str]) -> str:
        return re.sub("<code>([^<]*)</code>", lambda name: code(unescape(name[1])), fold[1])

    opened = re.sub("^<details><summary>(.*)</summary>", unfolded, markdown, flags=re.M)
    return Console().print(Markdown(opened.replace("<br>", " · ")))


def _parse(text: str) -> tuple[str | None, str, int]:
    found = SHORT.fullmatch(text.strip()) or ADDRESS.fullmatch(text.strip())
    if not found:
        raise UserError(f"{text!r} names no pull request; write OWNER/REPO#N, or give its URL")
    return found.groupdict().get("host"), found["name"], int(found["number"])
