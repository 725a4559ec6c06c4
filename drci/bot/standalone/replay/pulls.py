"""Which pull requests closed last, and which commits were their heads when."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from heapq import nlargest

from drci.arrange import grouped
from drci.bot.standalone.replay.archive import Archive
from drci.bot.standalone.replay.runs import SECOND, Runs
from drci.bot.standalone.replay.scrub import scrubbed
from drci.github.api import Json
from drci.github.payloads import time_of

Sighting = tuple[datetime, str]
"""A commit, and when something showed that it was a head."""


@dataclass(frozen=True)
class PastPull:
    listed: Json
    """As GitHub has it today."""
    heads: Sequence[Sighting]
    """Oldest first."""
    moment: datetime | None
    """The last at which it was open. None if it still is."""
    merged_as: str | None

    @property
    def number(self) -> int:
        return int(self.listed["number"])

    def at(self, moment: datetime) -> Json | None:
        """GitHub keeps no record of conflicts, so it has none."""
        if self.moment and moment > self.moment:
            return self.listed
        if not (heads := [sha for at, sha in self.heads if at <= moment]):
            return None
        head = self.listed["head"] | {"sha": heads[-1]}
        return self.listed | {"state": "open", "merged_at": None, "mergeable": True, "head": head}


def newest_pulls(archive: Archive, closed: int, margin: timedelta) -> list[Json]:
    """The last `closed` to close, and all that changed since `margin` before the first of them."""

    def fetch() -> list[Json]:
        order = {"state": "all", "sort": "updated", "direction": "desc"}
        found: dict[int, Json] = {}
        closings: list[datetime] = []
        for pull in archive.api.pages(f"{archive.root}/pulls", None, **order):
            if len(closings) == closed and time_of(pull["updated_at"]) < closings[-1] - margin:
                break
            if pull["state"] == "closed" and pull["number"] not in found:
                closings = nlargest(closed, [*closings, time_of(pull["closed_at"])])
            found[pull["number"]] = pull
        return list(found.values())

    return list(scrubbed(archive.ask("pulls", fetch)))


class HeadFinder:
    """GitHub names no pull request in the runs of a fork, or of one that is closed."""

    def __init__(self, runs: Runs) -> None:
        self._runs = runs
        self._by_source = grouped(runs.all, _source_of)

    def sightings(self, pull: Json, until: datetime) -> Iterator[Sighting]:
        """The runs of its branch while it was open, and those of copy-pr-bot's copy."""
        head, opened = pull["head"], time_of(pull["created_at"])
        on_last_head = (r for r in self._runs.on(head["sha"]) if r["head_branch"] == head["ref"])
        # A fork that was deleted is no longer named in the pull request.
        sources = {((head["repo"] or {}).get("id"), head["ref"]), *map(_source_of, on_last_head)}
        sources.add((pull["base"]["repo"]["id"], f"pull-request/{pull['number']}"))
        for run in (run for source in sources for run in self._by_source.get(source, ())):
            is_of_pulls = run["event"].startswith("pull_request")
            is_own = is_of_pulls or _source_of(run)[0] == pull["base"]["repo"]["id"]
            if is_own and opened <= (at := time_of(run["created_at"])) <= until:
                yield at, run["head_sha"]


def heads_of(pull: Json, sightings: Iterable[Sighting], until: datetime) -> list[Sighting]:
    """A commit became the head when it was first seen. The first was there from the start."""
    first_seen: dict[str, datetime] = {}
    for at, sha in (ordered := sorted(sightings)):
        first_seen.setdefault(sha, at)
    opened, last = time_of(pull["created_at"]), pull["head"]["sha"]
    heads = [(at, sha) for sha, at in first_seen.items()]
    if not heads or heads[-1][1] != last:
        heads.append((min(ordered[-1][0] + SECOND, until) if heads else opened, last))
    return [(min(opened, heads[0][0]), heads[0][1]), *heads[1:]]


def _source_of(run: Json) -> tuple[int | None, str]:
    return (run.get("head_repository") or {}).get("id"), run["head_branch"]
