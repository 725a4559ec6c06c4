"""All that a replay knows of a repository: its pull requests, runs, branches and statuses."""

from collections.abc import Iterator
from contextlib import suppress
from datetime import datetime, timedelta

from drci.bot.evidence.expect import LATELY, PULLS_COMPARED
from drci.bot.evidence.gather import FLAKE_WINDOW
from drci.bot.standalone.replay.archive import Archive
from drci.bot.standalone.replay.branches import LATE_IN_A_SECOND, TICK, PastBranch, load_branch
from drci.bot.standalone.replay.files import Files
from drci.bot.standalone.replay.progress import Progress
from drci.bot.standalone.replay.pulls import HeadFinder, PastPull, Sighting, heads_of, newest_pulls
from drci.bot.standalone.replay.runs import Runs
from drci.bot.standalone.replay.statuses import Statuses, start_of
from drci.github.api import Json
from drci.github.errors import ApiError
from drci.github.payloads import GHSTACK_BRANCH, time_of

EARLIER_COMMITS_ASKED_FOR = 3
# A branch is often pushed, and tested, some time before its pull request is opened.
PUSHED_AHEAD = timedelta(days=1)


def load_history(archive: Archive, last: int, progress: Progress) -> "History | None":
    """None if no pull request has been closed."""
    progress.say(f"listing the pull requests of {archive.repo.name}")
    listed = newest_pulls(archive, last, FLAKE_WINDOW)
    closed = [pull for pull in listed if pull["state"] == "closed"]
    closed.sort(key=lambda pull: (pull["closed_at"], pull["number"]))
    return History(archive, listed, closed, last, progress) if closed else None


class History:
    def __init__(
        self,
        archive: Archive,
        listed: list[Json],
        closed: list[Json],
        last: int,
        progress: Progress,
    ) -> None:
        self.archive, self._closed = archive, closed
        replayed = closed[-last:]
        self.replayed = {pull["number"] for pull in replayed}
        self.start, self.end = (time_of(replayed[end]["closed_at"]) for end in (0, -1))
        before = closed[:-last][-PULLS_COMPARED:]
        lately = [pull for pull in before if time_of(pull["closed_at"]) > self.start - LATELY]
        self._judged = judged = lately + replayed
        self.judged = {pull["number"] for pull in judged}
        """Also a few before them, which show what usually runs."""
        self.runs = Runs(archive, self.start - FLAKE_WINDOW, self.end, progress)
        self.statuses, self.files = Statuses(archive, progress), Files(archive)
        self.branches: dict[str, PastBranch] = {}
        names = sorted({archive.repo.default_branch, *map(self.base_of, judged)})
        for name in progress.through("listing commits", names):
            with suppress(ApiError):
                self.branch(name)
        self._finder = HeadFinder(self.runs)
        self.pulls = {pull["number"]: self._past(pull) for pull in listed}
        self.other_ci: dict[str, list[datetime]] = {}
        """By head, when other CI systems reported on it."""
        for pull in progress.through("reading statuses", judged):
            with suppress(ApiError):
                self._add_other_ci(self.pulls[pull["number"]])
        self._recent = self._recent_commits()

    def base_of(self, pull: Json) -> str:
        """The branch whose CI is the base's."""
        name = str(pull["base"]["ref"])
        return self.archive.repo.default_branch if GHSTACK_BRANCH.fullmatch(name) else name

    def branch(self, name: str) -> PastBranch:
        if name not in self.branches:
            pulls = [pull for pull in self._closed if self.base_of(pull) == name]
            self.branches[name] = load_branch(self.archive, name, pulls, self.runs, self._judged)
        return self.branches[name]

    def runs_on(self, sha: str, known_by: datetime) -> list[Json]:
        return self.runs.on(sha) if sha in self._recent else self.runs.on_old_commit(sha, known_by)

    def _recent_commits(self) -> set[str]:
        """Those that are too young to have a run from before the listing."""
        since = self.runs.since + PUSHED_AHEAD
        commits = (each for branch in self.branches.values() for each in branch.commits.values())
        pulls = (pull for pull in self.pulls.values() if pull.heads[0][0] >= since)
        return {
            *(c["sha"] for c in commits if time_of(c["commit"]["committer"]["date"]) >= since),
            *(sha for pull in pulls for _, sha in pull.heads),
        }

    def _past(self, pull: Json, more: tuple[Sighting, ...] = ()) -> PastPull:
        branch, moment = self.branches.get(self.base_of(pull)), None
        merge = branch.merges.get(pull["number"]) if branch else None
        if pull["state"] == "closed":
            moment = merge.moment if merge else time_of(pull["closed_at"]) + LATE_IN_A_SECOND - TICK
        until = moment or self.archive.today
        heads = heads_of(pull, [*self._finder.sightings(pull, until), *more], until)
        merged_as = pull["merge_commit_sha"] if pull["merged_at"] else None
        return PastPull(pull, heads, moment, merge.sha if merge else merged_as)

    def _add_other_ci(self, pull: PastPull) -> None:
        """Its earlier heads cost requests, which are made only if its last had such a report."""
        assert pull.moment
        last, moment = pull.listed["head"]["sha"], pull.moment
        if not (times := sorted(self._reports(last, moment))):
            return
        self.other_ci[last] = times
        earlier = [sha for _, sha in pull.heads if sha != last]
        has_runs = any(self._finder.sightings(pull.listed, moment))
        if not has_runs:
            commits = self.archive.pages(f"/pulls/{pull.number}/commits", moment)
            earlier = [commit["sha"] for commit in commits if commit["sha"] != last]
        for sha in earlier[-EARLIER_COMMITS_ASKED_FOR:]:
            self.other_ci[sha] = sorted(self._reports(sha, moment))
        if not has_runs:
            own = (sha for sha in (*earlier, last) if self.other_ci.get(sha))
            seen = tuple((self.other_ci[sha][0], sha) for sha in own)
            self.pulls[pull.number] = self._past(pull.listed, seen)

    def _reports(self, sha: str, until: datetime) -> Iterator[datetime]:
        times = [time_of(each["created_at"]) for each in self.statuses.statuses(sha, until)]
        for check in self.statuses.checks(sha, until):
            times += filter(None, [start_of(check)])
            times += [time_of(check["completed_at"])] if check["completed_at"] else []
        return (at for at in times if at <= until)
