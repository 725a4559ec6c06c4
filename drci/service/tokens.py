"""The operator's way to one repository's reporting tokens."""

from collections.abc import Iterator
from contextlib import closing, contextmanager

from drci.bot.scope import Bot, utc_now
from drci.bot.timers import installations
from drci.github.errors import ApiError
from drci.model import Repo, UserError
from drci.report.terminal import printable
from drci.service.credentials import app_of, service_settings
from drci.settings import Settings
from drci.store import Store
from drci.store.database import DatabaseDownError
from drci.store.tokens import Tokens


@contextmanager
def tokens_of(name: str) -> Iterator[Tokens]:
    settings = service_settings()
    store = Store(settings.database, utc_now)
    try:
        with closing(store.database):
            yield store.of((_stored(store, name) or _installed(store, settings, name)).id).tokens
    except DatabaseDownError as error:
        raise UserError(f"the database is down ({error}); try again") from None


def _stored(store: Store, name: str) -> Repo | None:
    return next((repo for repo in store.repos() if repo.name.lower() == name.lower()), None)


def _installed(store: Store, settings: Settings, name: str) -> Repo:
    """The service may not have heard of it yet."""
    try:
        installations.sync(Bot(store, app_of(settings), settings))
    except ApiError as error:
        raise UserError(f"{error}; run `drci doctor`") from None
    if repo := _stored(store, name):
        return repo
    raise UserError(printable(f"the App is not on {name}; check the name, or install it there"))
