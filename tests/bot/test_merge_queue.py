"""The check of a merge-queue entry, and what its pull request is told."""

import pytest

from tests.bot.shapes import (
    add_workflow,
    end,
)
from tests.bot.stories import ORDER, SHAPES, check_json, failing_pull, open_pull, page, verdicts
from tests.harness import summary


@pytest.mark.parametrize(
    ("log", "conclusion"), [(None, "success"), (ORDER, "success"), (SHAPES, "failure")]
)
def test_a_merge_group_gets_a_check(drci, repo, log, conclusion):
    repo.ci({"unit": ORDER})
    pr = open_pull(repo)
    group = pr.enqueue()
    run = group.start_run(jobs=["unit"])
    drci.wait(minutes=1)
    assert group.check.status == "in_progress"

    run.finish("unit", "failure" if log else "success", log or "")
    drci.settle()
    assert (group.check.conclusion, group.check.actions) == (conclusion, [])
    assert bool(pr.comments) == (conclusion == "failure")


@pytest.mark.parametrize("skipped_run", [False, True])
def test_a_merge_group_on_which_nothing_runs_does_not_stall(drci, repo, skipped_run):
    group = open_pull(repo).enqueue()
    if skipped_run:
        group.start_run(jobs=["unit"]).finish("unit", "skipped")
    drci.wait(minutes=1)
    assert group.check.conclusion == "success"


def test_a_merge_group_is_evidence_for_the_commit_that_it_became(drci, repo):
    group = open_pull(repo).enqueue()
    group.ci({"unit": SHAPES})
    group.destroy("merged")
    pr = failing_pull(repo, SHAPES)
    drci.settle()
    assert verdicts(pr) == ["trunk"]


def test_an_entry_waits_for_the_workflows_of_the_queue_only(drci, repo):
    add_workflow(repo, on="[pull_request, merge_group]", unit="")
    add_workflow(repo, "Lint", on="pull_request", lint="")
    pr = open_pull(repo)
    end(pr.trigger())
    group = pr.enqueue()
    drci.wait(minutes=5)
    assert (group.check.conclusion, check_json(group)["waiting_for"]) == (None, ["CI / *"])
    end(group.trigger())
    drci.settle()
    assert group.check.conclusion == "success"


def test_without_such_a_workflow_it_waits_for_what_its_pull_request_ran(drci, repo):
    pr = open_pull(repo)
    repo.status(pr.head, "jenkins/gpu", "success")
    group = pr.enqueue()
    drci.wait(minutes=60)
    assert group.check.conclusion is None
    group.destroy()
    drci.settle()
    assert "No result from jenkins/gpu" in page(pr).unfolded


def test_a_pull_request_that_is_thrown_out_is_told_why_until_it_is_queued_again(drci, repo):
    repo.ci({"unit": None})
    pr = open_pull(repo)
    pr.ci({"unit": None})
    group = pr.enqueue()
    group.ci({"unit": SHAPES})
    group.destroy()
    drci.settle()
    assert "did not pass in the merge queue" in page(pr).unfolded
    assert "test_shapes" in page(pr).unfolded
    assert pr.check.conclusion == "success"

    pr.enqueue()
    drci.settle()
    assert "merge queue" not in summary(pr)
