"""What follows when a pull request, its comment or its base branch changes."""

from drci.bot.affected import affected_alerts
from drci.bot.evidence.kept import keep_up
from drci.bot.notes import CONFIG_FILE, FETCHED_HEAD, WORKFLOW_FILES
from drci.bot.pacing import NEW_ROLES, revisit
from drci.bot.pulls import conflicts, publish
from drci.bot.scope import Scope
from drci.bot.tasks import (
    AllChecksRerequested,
    BranchMoved,
    ButtonPressed,
    DefaultBranchMoved,
    FollowUps,
    Greet,
    PullChanged,
    Refresh,
    SummaryDeleted,
)
from drci.config import CONFIG_PATH
from drci.model import Conclusion
from drci.report.notices import GREETING_MARKER, render_greeting
from drci.workflow_files import FOLDER

PULLS_REFRESHED_FOR_NEW_ROLES = 100


def on_pull_changed(scope: Scope, task: PullChanged) -> FollowUps:
    scope.data.notes.drop(FETCHED_HEAD, task.pull)
    if task.action in ("opened", "reopened", "synchronize"):
        scope.data.heads.record(task.pull, task.head_sha, task.seen_at)
    refresh = Refresh(scope.repo.id, task.pull)
    greets = task.action == "opened" and scope.config.greeting
    return [Greet(scope.repo.id, task.pull), refresh] if greets else [refresh]


def on_greet(scope: Scope, task: Greet) -> FollowUps:
    if not publish.is_muted(scope, scope.fetch_pull(task.pull)):
        body = render_greeting(scope.style, scope.config.suites)
        publish.post_once(scope, task.pull, GREETING_MARKER, body)
    return []


def on_summary_deleted(scope: Scope, task: SummaryDeleted) -> FollowUps:
    if pull := scope.data.pulls.get(task.pull):
        publish.forget_written(scope, pull)
    return [Refresh(scope.repo.id, task.pull)]


def on_all_checks_rerequested(scope: Scope, task: AllChecksRerequested) -> FollowUps:
    """A check suite does not name a fork's pull request."""
    return [
        ButtonPressed(task.repo, n, task.sha, "rerequested", task.user, f"{task.delivery}:{n}")
        for n in scope.data.pulls.numbers_at(task.sha)
    ]


def on_branch_moved(scope: Scope, task: BranchMoved) -> FollowUps:
    scope.data.notes.drop(WORKFLOW_FILES, task.branch)
    return conflicts.looks_after_push(scope, task.branch, task.files)


def on_default_branch_moved(scope: Scope, task: DefaultBranchMoved) -> FollowUps:
    scope.data.notes.drop(CONFIG_FILE)
    scope.data.notes.drop(WORKFLOW_FILES, task.repo.default_branch)
    if not scope.bot.stateless:
        keep_up(scope, task.files)
    looks = conflicts.looks_after_push(scope, task.repo.default_branch, task.files)
    if task.files is None or any(
        file == CONFIG_PATH or file.startswith(FOLDER) for file in task.files
    ):
        looks += _refreshes_of_held_pulls(scope) + affected_alerts(scope)
    return looks + [Refresh(scope.repo.id, n) for n in task.landed_pulls if scope.data.pulls.get(n)]


def _refreshes_of_held_pulls(scope: Scope) -> FollowUps:
    """A new role may set them free."""
    summaries = scope.data.pulls.newest_summaries(PULLS_REFRESHED_FOR_NEW_ROLES)
    held = [each.pull.number for each in summaries if each.conclusion is not Conclusion.SUCCESS]
    return revisit(scope, held, NEW_ROLES)
