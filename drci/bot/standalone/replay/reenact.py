"""Give the news to a bot in shadow mode whose clock stands at its time, and keep what it says."""

from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import timedelta
from typing import Any

import drci_rerun as policy
from drci.bot import notes
from drci.bot.commands.known import known
from drci.bot.commands.receive import commands_in
from drci.bot.commands.request import Request, decide
from drci.bot.handlers import perform
from drci.bot.jobs import lineage
from drci.bot.jobs.diagnose import read_all
from drci.bot.jobs.record import sync_commit
from drci.bot.jobs.reread import SECONDS_BETWEEN_REREADS
from drci.bot.pulls.replies import CommandRefusedError
from drci.bot.scope import Bot, Scope
from drci.bot.standalone.replay import timeline
from drci.bot.standalone.replay.archive import ForbiddenError
from drci.bot.standalone.replay.history import History
from drci.bot.standalone.replay.progress import Progress
from drci.bot.standalone.replay.pulls import PastPull
from drci.bot.standalone.replay.view import View
from drci.bot.tasks import Diagnose, JobFinished, Later, ReadOtherCi, Refresh, RunChanged, Task
from drci.github.answered import AnsweredApi
from drci.github.api import Api
from drci.github.errors import ApiError, NotFoundError
from drci.github.payloads import actions_job_of, run_of
from drci.github.repository import Repository
from drci.model import Landing, Repo, Summary
from drci.providers.actions.system import Actions
from drci.providers.relay import Relay
from drci.settings import Settings
from drci.store import Store
from drci.store.notes import Cache

# A webhook keeps these true in the App.
LAPSING: tuple[Cache[Any], ...] = (
    notes.CONFIG_FILE,
    notes.WORKFLOW_FILES,
    notes.RECENT_HISTORY,
    notes.SYNCED,
    notes.STATUSES_SYNCED,
)
COMMITS_AFTER_A_MERGE, STATUSES_COME_WITHIN = 2, timedelta(hours=6)


@dataclass(frozen=True)
class Onlooker:
    api: Api
    login: str = "drci[bot]"

    def api_for(self, repo: Repo) -> Api:
        return self.api


class Reenactment:
    def __init__(
        self, history: History, settings: Settings, config: bytes | None, progress: Progress
    ) -> None:
        self._history, self._progress, self._repo = history, progress, history.archive.repo
        self._view = view = View(history, config)
        self._bot = Bot(
            Store("sqlite://", lambda: view.now),
            Onlooker(AnsweredApi(view)),
            settings,
            lambda: view.now,
            shadow=True,
            remarks=False,
            # The others have APIs of their own, which tell only how things stand today.
            systems=(Actions, Relay),
        )
        self._bot.store.save_repo(self._repo)
        self._to_read_again: list[Diagnose] = []
        self.summaries: dict[int, Summary] = {}
        self.left_out: dict[int, str] = {}

    @property
    def scope(self) -> Scope:
        return Scope(self._bot, self._repo)

    def play(self, label: str, news: Sequence[timeline.News]) -> None:
        for each in self._progress.through(label, news):
            is_judged = isinstance(each, timeline.Closing | timeline.Remarked)
            self._view.move_to(each.at, with_branches=is_judged)
            try:
                if is_judged:
                    self._catch_up()
                self._hear(each)
            except ApiError as error:
                if isinstance(each, timeline.Closing):
                    self.left_out[each.pull.number] = f"GitHub did not give its history ({error})."
                else:
                    self._progress.say(f"an event of {each.at:%Y-%m-%d %H:%M} is left out: {error}")

    def come_to_today(self) -> None:
        """For hindsight. The news has brought the base's runs, but not its statuses."""
        archive = self._history.archive
        self._view.move_to(archive.today, with_branches=True)
        self._catch_up()
        commits = [each for summary in self.summaries.values() for each in self._around(summary)]
        for commit in self._progress.through("reading later statuses", commits):
            self._view.known_by = archive.settled(commit.at, STATUSES_COME_WITHIN)
            with suppress(ApiError):
                sync_commit(scope := self.scope, commit.sha)
                read_all(scope, scope.data.jobs.on(commit.sha))

    def _around(self, summary: Summary) -> Sequence[Landing]:
        """The commits next to its merge, if a status had failed."""
        branch = self._history.branches.get(summary.base_branch or "")
        if branch and any(job.is_status for each in summary.findings for job in each.jobs):
            for place, commit in enumerate(branch.line):
                if commit.sha == summary.pull.merged_as:
                    return branch.line[max(place - 1, 0) : place + 1 + COMMITS_AFTER_A_MERGE]
        return ()

    def _hear(self, news: timeline.News) -> None:
        match news:
            case timeline.PullMoved(number=number):
                self.scope.fetch_pull(number)
            case timeline.RunMoved(run=run):
                workflows = (
                    each for each in self._view.workflows if each["id"] == run["workflow_id"]
                )
                self._do([RunChanged(self._repo, run_of(run, next(workflows, None)))])
            case timeline.JobEnded(job=job):
                self._do([JobFinished(self._repo, actions_job_of(job))])
            case timeline.OtherCiReported(sha=sha):
                self._do([ReadOtherCi(self._repo.id, sha)])
            case timeline.Remarked():
                self._waive(news)
            case timeline.Closing(pull=pull):
                self._judge(pull)

    def _do(self, tasks: Iterable[Task]) -> None:
        """Reads the logs that they ask for. Nobody looks at a summary until its closing."""
        for task in tasks:
            works = perform(self._bot, task)
            later = (work.task for work in works if isinstance(work, Later))
            self._to_read_again += (each for each in later if isinstance(each, Diagnose))
            self._do(work for work in works if isinstance(work, Diagnose))

    def _catch_up(self) -> None:
        scope = self.scope
        for note in LAPSING:
            for subject in scope.data.notes.all(note):
                scope.data.notes.drop(note, subject)
        lineage.follow(scope, self._repo.default_branch)
        due, self._to_read_again = self._to_read_again, []
        self._do(due)

    def _judge(self, pull: PastPull) -> None:
        """A refresh ends early while logs are unread, or have to be read by new rules."""
        refresh = Refresh(self._repo.id, pull.number)
        while True:
            works = perform(self._bot, refresh)
            self._do(unread := [work for work in works if isinstance(work, Diagnose)])
            if not unread and Later(SECONDS_BETWEEN_REREADS, refresh) not in works:
                break
        summary = self.scope.data.pulls.summary(pull.number)
        assert summary
        closed = replace(summary.pull, open=False, merged_as=pull.merged_as)
        self.summaries[pull.number] = replace(summary, pull=closed)

    def _waive(self, news: timeline.Remarked) -> None:
        scope, comment = self.scope, news.comment
        for command in commands_in(scope, comment.body):
            if isinstance(command, policy.Known):
                pull = scope.fetch_pull(news.number)
                asker = policy.Asker(self._role(comment.author), False, news.at, news.at)
                if isinstance(allowed := decide(scope, pull, asker, command), policy.Allowed):
                    request = Request(scope, pull, comment.author, str(comment.id), allowed)
                    with suppress(CommandRefusedError):
                        known(request, command.finding, command.issue)

    def _role(self, user: str) -> policy.Role:
        """Today's. GitHub tells no other, and only to a token with write access."""
        archive = self._history.archive
        github = Repository(archive.api, self._repo)
        try:
            name = archive.remember(
                f"role of {user}", self._history.end, lambda: github.role(user), optional=True
            )
        except (ForbiddenError, NotFoundError):
            self._progress.say(f"the waivers of {user} are left out: this token may not read roles")
            name = "none"
        return policy.Role.named(name)
