"""Webhooks that need little more than a refresh."""

from drci.bot.notes import CONFIG_FILE, FETCHED_HEAD
from drci.bot.pulls import conflicts
from drci.bot.pulls import publish as publishing
from drci.bot.scope import Scope
from drci.bot.tasks import (
    AllChecksRerequested,
    BranchMoved,
    ButtonPressed,
    DefaultBranchMoved,
    FollowUps,
    Greet,
    IssueClosed,
    PullChanged,
    Refresh,
    SummaryDeleted,
)
from drci.bot.timers.sweep import end_waivers
from drci.report.notices import GREETING_MARKER, render_greeting


def on_pull_changed(scope: Scope, task: PullChanged) -> FollowUps:
    scope.data.notes.drop(FETCHED_HEAD, task.pull)
    if task.action in ("opened", "reopened", "synchronize"):
        scope.data.heads.record(task.pull, task.head_sha, task.seen_at)
    refresh = Refresh(scope.repo.id, task.pull)
    greets = task.action == "opened" and scope.config.greeting
    return [Greet(scope.repo.id, task.pull), refresh] if greets else [refresh]


def on_greet(scope: Scope, task: Greet) -> FollowUps:
    if not publishing.is_muted(scope, scope.fetch_pull(task.pull)):
        body = render_greeting(scope.style, scope.config.suites)
        publishing.post_once(scope, task.pull, GREETING_MARKER, body)
    return []


def on_summary_deleted(scope: Scope, task: SummaryDeleted) -> FollowUps:
    if pull := scope.data.pulls.get(task.pull):
        publishing.forget_written(scope, pull)
    return [Refresh(scope.repo.id, task.pull)]


def on_all_checks_rerequested(scope: Scope, task: AllChecksRerequested) -> FollowUps:
    """A check suite does not name a fork's pull request."""
    return [
        ButtonPressed(task.repo, n, task.sha, "rerequested", task.user, f"{task.delivery}:{n}")
        for n in scope.data.pulls.numbers_at(task.sha)
    ]


def on_branch_moved(scope: Scope, task: BranchMoved) -> FollowUps:
    return conflicts.looks_after_push(scope, task.branch, task.files)


def on_default_branch_moved(scope: Scope, task: DefaultBranchMoved) -> FollowUps:
    scope.data.notes.drop(CONFIG_FILE)
    looks = conflicts.looks_after_push(scope, task.repo.default_branch, task.files)
    return looks + [Refresh(scope.repo.id, n) for n in task.landed_pulls if scope.data.pulls.get(n)]


def on_issue_closed(scope: Scope, task: IssueClosed) -> FollowUps:
    tied = [waiver for waiver in scope.data.waivers.all() if waiver.issue == task.issue]
    # The issue may have been reopened before this news arrived.
    return end_waivers(scope, tied) if tied and not scope.github.is_open_issue(task.issue) else []
