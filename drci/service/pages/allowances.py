"""How much of an installation's quota visitors may spend."""

import threading
from collections import Counter
from dataclasses import dataclass
from datetime import timedelta

from drci.bot.scope import Bot
from drci.model import Repo

PERIOD = timedelta(hours=1)


@dataclass(frozen=True)
class Allowance:
    """Requests in a period. They are kept apart, so that outsiders cannot lock readers out."""

    name: str
    for_each: int
    for_all: int
    needs_room: bool = True
    """It stops while the installation's quota is low."""


READERS = Allowance("readers", for_each=300, for_all=600, needs_room=False)
OUTSIDERS = Allowance("outsiders", for_each=60, for_all=200)
# Roles that a page can do without: those of the home page, and of a rerun before its press.
IN_PASSING = Allowance("in passing", for_each=60, for_all=120)
CONFIG_FILES = Allowance("config files", for_each=60, for_all=60)


class Allowances:
    def __init__(self, bot: Bot) -> None:
        self._bot = bot
        self._since = bot.now()
        self._spent = Counter[tuple[object, ...]]()
        self._lock = threading.Lock()

    def take(self, allowance: Allowance, repo: Repo, login: str | None, requests: int = 1) -> bool:
        if allowance.needs_room and not self._bot.identity.api_for(repo).has_room:
            return False
        everyone = (allowance, repo.installation_id)
        limits = {everyone: allowance.for_all, (*everyone, login): allowance.for_each}
        with self._lock:
            if self._bot.now() - self._since >= PERIOD:
                self._since, self._spent = self._bot.now(), Counter()
            if any(self._spent[payer] + requests > limit for payer, limit in limits.items()):
                return False
            self._spent.update(dict.fromkeys(limits, requests))
            return True
