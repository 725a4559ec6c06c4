"""Keep the order in which commits landed on a base branch, which results alone do not tell."""

from dataclasses import replace
from itertools import islice

from drci.bot.notes import LINEAGE
from drci.bot.scope import Scope
from drci.model import Landing

COMMITS_FETCHED, COMMITS_KEPT = 100, 1000


def follow(scope: Scope, branch: str) -> tuple[Landing, ...]:
    """Newest first. What a forced push has removed is forgotten."""
    known = scope.data.notes.get(LINEAGE, branch) or ()
    places = {commit.sha: place for place, commit in enumerate(known)}
    commits: list[Landing] = []
    for commit in islice(scope.github.lineage(branch), COMMITS_KEPT if known else COMMITS_FETCHED):
        if commit.sha in places:
            commits += known[places[commit.sha] :]
            break
        commits.append(commit)
    if known and commits and known[0].sha not in {commit.sha for commit in commits}:
        # Else the results of the removed commits would pass for those of newer ones.
        commits[0] = replace(commits[0], at=scope.bot.now())
    lineage = tuple(commits[:COMMITS_KEPT])
    scope.data.notes.put(LINEAGE, branch, lineage)
    return lineage
