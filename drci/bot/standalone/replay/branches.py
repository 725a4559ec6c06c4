"""When each commit landed on a base branch, and so where the branch stood at a moment.

Git knows only when a commit was made. A merged pull request, or the run that a push started, tells
when it arrived.
"""

from bisect import bisect_right
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from functools import partial
from itertools import islice, takewhile

from drci.bot.standalone.replay.archive import NEVER_CHANGES, Archive
from drci.bot.standalone.replay.runs import Runs
from drci.github.api import Json
from drci.github.errors import RefusedError
from drci.github.payloads import landings_in, time_of
from drci.model import Landing

PAGE = 100
# GitHub's times are whole seconds. Within one, what the merges did comes last, in their order.
LATE_IN_A_SECOND, TICK = timedelta(milliseconds=500), timedelta(microseconds=1)
CLOSES_SOON_AFTER_LANDING = timedelta(minutes=10)
HINDSIGHT_TAKES = timedelta(days=7)


@dataclass(frozen=True)
class Merge:
    sha: str
    moment: datetime
    """Just before the branch moved."""


class PastBranch:
    def __init__(self, commits: Sequence[Json], line: list[Landing], merges: dict[int, Merge]):
        self.commits = {commit["sha"]: commit for commit in commits}
        """In GitHub's order, newest first."""
        self.line = line
        """The first parents, oldest first, each with the time at which it landed."""
        self.merges = merges

    def tip(self, moment: datetime) -> str:
        landed = bisect_right(self.line, moment, key=lambda commit: commit.at)
        return self.line[landed - 1].sha if landed else self._before_the_first()

    def history(self, sha: str) -> list[Json] | None:
        """A page of the commit and its ancestors. None if not enough of them are known."""
        wanted, found = {sha}, list[Json]()
        for commit in self.commits.values():
            if commit["sha"] in wanted and len(found) < PAGE:
                found.append(commit)
                wanted |= {parent["sha"] for parent in commit["parents"]}
        return found if len(found) in (PAGE, len(wanted)) else None

    def _before_the_first(self) -> str:
        first = self.commits[self.line[0].sha]
        return str((first["parents"] or [first])[0]["sha"])


def load_branch(
    archive: Archive,
    name: str,
    pulls: Sequence[Json],
    runs: Runs,
    judged: Sequence[Json],
) -> PastBranch:
    """`pulls` are the closed ones that it is the base of. `judged` are of any branch, in order."""
    replayed = {pull["number"] for pull in judged}
    commits = _commits(archive, name, [p for p in pulls if p["number"] in replayed], judged)
    line = list(landings_in(commits, archive.repo.name))[::-1]
    places = {commit.sha: place for place, commit in enumerate(line)}
    by_sha = {commit["sha"]: commit for commit in commits}
    merges, exact = dict[int, Merge](), dict[int, datetime]()
    for pull in pulls:
        if found := _merge_of(pull, line, places):
            place, at = found
            merges[pull["number"]] = Merge(
                line[place].sha, at + LATE_IN_A_SECOND + 2 * place * TICK
            )
            own = [place]
            if pull["number"] in replayed and line[place].pull != pull["number"]:
                own += _rebased_with(archive, pull, [by_sha[each.sha] for each in line[:place]])
            exact |= dict.fromkeys(own, merges[pull["number"]].moment + TICK)
    times = _times(line, exact, _pushes(name, line, runs), _seen_as_base(pulls))
    return PastBranch(
        commits, [replace(c, at=at) for c, at in zip(line, times, strict=True)], merges
    )


def _commits(
    archive: Archive, name: str, own: Sequence[Json], judged: Sequence[Json]
) -> list[Json]:
    """From today back to a page before the first closing. All need the default branch's config."""
    is_default = name == archive.repo.default_branch
    served = own if own and not is_default else judged
    first, last = (time_of(served[end]["closed_at"]) for end in (0, -1))

    def fetch(ref: str) -> list[Json]:
        listed = archive.api.pages(f"{archive.root}/commits", None, sha=ref)
        newer: list[Json] = []
        for landing in landings_in(_noted_in(newer, listed), archive.repo.name):
            if landing.at < first:
                break
        return [*newer, *islice(listed, PAGE + -len(newer) % PAGE)]

    moment = archive.today if is_default else archive.settled(last, HINDSIGHT_TAKES)
    key = f"commits of {name}" if is_default else f"commits of {name} since {first}"
    try:
        return list(archive.remember(key, moment, partial(fetch, name)))
    except RefusedError:
        if not own:
            raise
    # The branch has been deleted, but its pull requests still name its commits.
    newest = own[-1]["merge_commit_sha"] if own[-1]["merged_at"] else own[-1]["base"]["sha"]
    key = f"commits of {newest} since {first}"
    return list(archive.remember(key, NEVER_CHANGES, partial(fetch, newest)))


def _noted_in(seen: list[Json], commits: Iterator[Json]) -> Iterator[Json]:
    for commit in commits:
        seen.append(commit)
        yield commit


def _merge_of(
    pull: Json, line: Sequence[Landing], places: dict[str, int]
) -> tuple[int, datetime] | None:
    """Its commit's place, and when. ghstack and merge bots close it with a commit that names it."""
    if pull["merged_at"]:
        place = places.get(pull["merge_commit_sha"])
        return None if place is None else (place, time_of(pull["merged_at"]))
    closed_at = time_of(pull["closed_at"])
    earlier = [commit for commit in line if commit.at <= closed_at]
    named = [commit for commit in earlier if commit.pull == pull["number"]]
    if not named or any(named[-1].sha in commit.reverts for commit in earlier):
        return None
    was_soon = closed_at - named[-1].at < CLOSES_SOON_AFTER_LANDING
    return places[named[-1].sha], closed_at if was_soon else named[-1].at


def _rebased_with(archive: Archive, pull: Json, before: Sequence[Json]) -> list[int]:
    """The places of the pull request's other commits, if it was rebased onto the branch."""

    def identity(commit: Json) -> tuple[str, str]:
        return commit["commit"]["message"], commit["commit"]["author"]["date"]

    try:
        listed = archive.pages(f"/pulls/{pull['number']}/commits", time_of(pull["closed_at"]))
    except RefusedError:
        return []
    own = set(map(identity, listed[:-1]))
    places = range(len(before) - 1, -1, -1)
    return list(takewhile(lambda place: identity(before[place]) in own, places))


def _pushes(name: str, line: Sequence[Landing], runs: Runs) -> dict[str, datetime]:
    return {
        commit.sha: time_of(run["created_at"])
        for commit in line
        for run in reversed(runs.on(commit.sha))
        if (run["event"], run["head_branch"]) == ("push", name)
    }


def _seen_as_base(pulls: Sequence[Json]) -> dict[str, datetime]:
    newest_first = sorted(pulls, key=lambda pull: pull["closed_at"], reverse=True)
    return {pull["base"]["sha"]: time_of(pull["closed_at"]) for pull in newest_first}


def _times(
    line: Sequence[Landing],
    exact: dict[int, datetime],
    pushes: dict[str, datetime],
    seen: dict[str, datetime],
) -> list[datetime]:
    """A commit lands no earlier than its parent, and no later than it or a child was seen there."""
    times, limits = list[datetime](), list[datetime]()
    for place, commit in reversed(list(enumerate(line))):
        known = (exact.get(place), pushes.get(commit.sha), seen.get(commit.sha))
        limits = sorted([*limits, *filter(None, known)])[:1]
        times.append(exact.get(place) or min([pushes.get(commit.sha, commit.at), *limits]))
    times.reverse()
    for place in range(1, len(times)):
        times[place] = max(times[place], times[place - 1])
    return times
