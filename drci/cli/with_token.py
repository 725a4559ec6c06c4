"""What the commands that work from GITHUB_TOKEN share: their access, and its errors as lines."""

import logging
import os
import re
from collections.abc import Iterator
from contextlib import contextmanager

from drci.bot.scope import Bot, utc_now
from drci.github.api import Api
from drci.github.errors import NotFoundError, RefusedError, UnavailableError
from drci.github.token import TokenOwner
from drci.model import Repo, UserError
from drci.report.overrides import check_templates
from drci.report.terminal import printable
from drci.settings import Settings
from drci.store import Store


@contextmanager
def bot_in(name: str, settings: Settings, permissions: str) -> Iterator[tuple[Bot, Repo]]:
    check_templates(settings.templates_dir)
    owner = TokenOwner(Api.with_token(settings.github_url, token()))
    with repo_named(name, owner, settings, permissions) as repo:
        bot = Bot(Store("sqlite://", utc_now), owner, settings, stateless=True)
        bot.store.save_repo(repo)
        yield bot, repo


@contextmanager
def repo_named(
    name: str, owner: TokenOwner, settings: Settings, permissions: str
) -> Iterator[Repo]:
    """`permissions` is the remedy for a token that may not do what is asked."""
    logging.basicConfig(format="drci: %(message)s")
    try:
        yield _repo(owner, name, settings)
    except UnavailableError as error:
        minutes = f"try again in {error.retry_after // 60 + 1:.0f} min"
        remedy = minutes if error.retry_after else "check the network and DRCI_GITHUB_URL"
        raise UserError(f"{error}; {remedy}") from None
    except RefusedError as error:
        remedy = "set GITHUB_TOKEN to a valid token" if error.status == 401 else permissions
        raise UserError(printable(f"{settings.web_url} refused ({error}); {remedy}")) from None


def check_host(host: str | None, web_url: str) -> None:
    """For the host of an address that the user gave."""
    host, ours = (host or "").lower(), web_url.partition("://")[2].lower()
    if host and host != ours:
        is_cloud = host == "github.com" or host.endswith(".ghe.com")
        api = f"https://api.{host}" if is_cloud else f"https://{host}/api/v3"
        raise UserError(f"the token is sent only to {ours}; for {host}, set DRCI_GITHUB_URL={api}")


def token() -> str:
    given = os.environ.get("GITHUB_TOKEN", "").strip()
    if not re.fullmatch(r"[!-~]+", given):
        problem = "is not a token" if given else "is not set"
        raise UserError(f"GITHUB_TOKEN {problem}; try: export GITHUB_TOKEN=$(gh auth token)")
    return given


def _repo(owner: TokenOwner, name: str, settings: Settings) -> Repo:
    try:
        return owner.repo(name)
    except (NotFoundError, KeyError, TypeError):
        remedy = f"check the name, and that the token may read it{settings.github_url_hint}"
        raise UserError(f"{settings.github_url} knows no repository {name}; {remedy}") from None
