"""Spread looks at many pull requests over time, to stay within GitHub's limits."""

from datetime import timedelta
from math import ceil

from drci.bot.notes import BOOKED_UNTIL
from drci.bot.scope import Scope

# A pull request that we have never seen costs about ten requests to look at.
SECONDS_BETWEEN_PULLS = 20


def book_turns(scope: Scope, purpose: str, wanted: int, most: int | None = None) -> list[int]:
    """Seconds from now. The limits are an installation's, so its repositories take turns.

    Each purpose has its own line, which is never more than `most` turns long.
    """
    if not wanted:
        return []
    store, now = scope.bot.store, scope.bot.now()
    siblings = (
        repo for repo in store.repos() if repo.installation_id == scope.repo.installation_id
    )
    booked = [store.of(repo.id).notes.get(BOOKED_UNTIL, purpose) or now for repo in siblings]
    taken = ceil((max([now, *booked]) - now).total_seconds() / SECONDS_BETWEEN_PULLS)
    turns = [turn * SECONDS_BETWEEN_PULLS for turn in range(taken + wanted)[taken:most]]
    if turns:
        end = now + timedelta(seconds=turns[-1] + SECONDS_BETWEEN_PULLS)
        scope.data.notes.put(BOOKED_UNTIL, purpose, end)
    return turns
