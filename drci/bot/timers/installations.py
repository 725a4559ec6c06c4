"""Learn which repositories the App is on, and erase the data of those that it has left."""

import logging

from drci.bot.scope import Bot, Scope
from drci.bot.tasks import FollowUps, MadePrivate, SyncInstallations
from drci.github.errors import ApiError, UnavailableError
from drci.matrix import checkout
from drci.model import Repo

log = logging.getLogger(__name__)


def on_made_private(scope: Scope, task: MadePrivate) -> FollowUps:
    """As after any event, the repository is stored as private by now, without asking GitHub."""
    return [SyncInstallations()]


def on_sync(bot: Bot, task: SyncInstallations) -> FollowUps:
    if outages := sync(bot):
        raise outages[0]
    return []


def sync(bot: Bot) -> list[UnavailableError]:
    """Returns what kept installations from answering. They do not hold up the others."""
    known = bot.store.repos()
    listed, outages = _listed(bot, known)
    if any(repo.id not in listed for repo in known):
        # A list that shrinks while its pages are read skips an item, and erasing is for good.
        listed |= _listed(bot, known)[0]
    for repo in listed.values():
        if repo not in known:
            bot.store.save_repo(repo)
    for repo in known:
        if repo.id not in listed:
            checkout.remove(bot.workspace(repo))
            bot.store.erase_repo(repo.id)
    return outages


def _listed(bot: Bot, known: list[Repo]) -> tuple[dict[int, Repo], list[UnavailableError]]:
    """By id. An installation that does not answer keeps the repositories that it had."""
    listed: dict[int, Repo] = {}
    outages = []
    for installation in bot.app.installation_ids():
        try:
            repos = bot.app.repos_of(installation)
        except ApiError as error:
            log.warning("cannot list the repositories of installation %d: %s", installation, error)
            repos = [repo for repo in known if repo.installation_id == installation]
            outages += [error] if isinstance(error, UnavailableError) else []
        listed |= {repo.id: repo for repo in repos}
    return listed, outages
