"""Answer a merge-queue entry with a check, so that requiring drci never stalls the queue."""

from dataclasses import replace
from datetime import timedelta

from drci.bot.evidence.assess import assess, pending_diagnoses
from drci.bot.evidence.head import load_head
from drci.bot.jobs.record import sync_commit
from drci.bot.notes import MERGE_GROUP, Remarks
from drci.bot.pulls import publish
from drci.bot.pulls.summary import Started, summarise
from drci.bot.scope import Scope
from drci.bot.tasks import FollowUps, JudgeMergeGroup, Later, MergeQueued
from drci.model import Pull
from drci.report.check import render_check, render_empty_merge_group

TIME_FOR_CI_TO_START = timedelta(seconds=30)


def on_merge_queued(scope: Scope, task: MergeQueued) -> FollowUps:
    scope.data.notes.put(MERGE_GROUP, task.sha, task)
    judge = JudgeMergeGroup(scope.repo.id, task.sha)
    return [judge, Later(TIME_FOR_CI_TO_START.total_seconds(), judge)]


def on_judge_merge_group(scope: Scope, task: JudgeMergeGroup) -> FollowUps:
    entry = scope.data.notes.get(MERGE_GROUP, task.sha)
    if entry is None:
        return []
    sync_commit(scope, task.sha, confirm_end=True)
    url = f"{scope.repo.url}/pull/{entry.pull}"
    head = load_head(scope, Pull(entry.pull, "", "", url, task.sha, "", entry.branch))
    if diagnoses := pending_diagnoses(scope, head):
        return diagnoses
    summary = summarise(scope, assess(scope, head), Remarks(), Started(), stale=None)
    waited_enough = scope.bot.now() - entry.seen_at >= TIME_FOR_CI_TO_START
    if waited_enough and not summary.jobs and not summary.running:
        check = render_empty_merge_group(scope.style)
    else:
        check = replace(render_check(summary, scope.style), buttons=())
    publish.write_check(scope, task.sha, "merge-queue", check)
    return []
