"""A failure may move to another job, but not spread to one."""

import pytest

from tests.bot.commanding import NETWORK, findings
from tests.bot.shapes import PYTHON_MATRIX, PYTHONS, SHARD_1, SHARD_2, add_workflow, end
from tests.bot.stories import (
    ORDER,
    SHAPES,
    commit,
    failing_pull,
    flake,
    open_pull,
    reasons,
    verdicts,
)
from tests.harness import summary

A100, H100 = "unit (a100)", "unit (h100)"


@pytest.mark.parametrize(
    ("on_base", "on_head", "expected"),
    [
        ({SHARD_1: SHAPES, SHARD_2: None}, {SHARD_1: None, SHARD_2: SHAPES}, ["trunk"]),
        ({"test (runner-a) / linux": SHAPES}, {"test (runner-b) / linux": SHAPES}, ["trunk"]),
        ({A100: SHAPES, H100: None}, {A100: SHAPES, H100: SHAPES}, ["new", "trunk"]),
        ({A100: SHAPES}, {A100: SHAPES, H100: SHAPES}, ["new", "trunk"]),
        ({A100: SHAPES, H100: None}, {H100: SHAPES}, ["new"]),
        ({"a": SHAPES, "b": None, "c": None}, {"a": None, "b": SHAPES, "c": SHAPES}, ["new"]),
        ({A100: SHAPES, H100: None}, {A100: NETWORK, H100: SHAPES}, ["unknown", "infra"]),
    ],
    ids=["shard", "renamed", "spread", "new job", "dropped", "one to two", "sibling did not run"],
)
def test_moved_or_spread(drci, repo, on_base, on_head, expected):
    repo.ci(on_base)
    pr = open_pull(repo)
    pr.ci(on_head)
    drci.settle()
    assert verdicts(pr) == expected


@pytest.mark.parametrize(("ending", "conclusion"), [(None, "success"), (SHAPES, "failure")])
def test_drci_waits_for_the_job_that_has_it_on_the_base(drci, repo, ending, conclusion):
    repo.ci({SHARD_1: SHAPES, SHARD_2: None})
    pr = open_pull(repo)
    run = pr.start_run(jobs=[SHARD_1, SHARD_2])
    run.finish(SHARD_2, "failure", SHAPES)
    drci.settle()
    assert (reasons(pr), pr.check.conclusion) == (["sibling_unsettled"], None)
    end([run], {SHARD_1: ending})
    drci.settle()
    assert pr.check.conclusion == conclusion


def test_it_has_not_moved_to_a_job_that_is_seen_to_pass_the_test(drci, repo):
    run = repo.start_run(jobs=[A100, H100])
    run.finish(A100, "failure", SHAPES)
    run.finish(H100, "success", "tests/test_train.py::test_shapes PASSED [100%]")
    pr = open_pull(repo)
    pr.ci({A100: None, H100: SHAPES})
    drci.settle()
    assert verdicts(pr) == ["new"]


def test_fail_fast_may_pick_another_loser(drci, repo):
    add_workflow(repo, test=PYTHON_MATRIX)
    end(repo.trigger("push"))
    commit(repo)
    end(repo.trigger("push"), {PYTHONS[0]: SHAPES})
    pr = open_pull(repo)
    end(pr.trigger(), {PYTHONS[1]: SHAPES})
    drci.settle()
    assert (reasons(pr), pr.check.conclusion) == (["moved_from_sibling"], "failure")


def test_flake_history_follows_the_test(drci, repo):
    flake(repo.ci({SHARD_1: SHAPES, SHARD_2: None}), SHARD_1)
    pr = open_pull(repo)
    run = pr.ci({SHARD_1: None, SHARD_2: SHAPES})
    drci.settle()
    assert (reasons(pr), run.running) == (["flaky_elsewhere"], [SHARD_2])


def test_the_base_is_not_fixed_when_the_test_only_changed_shards(drci, repo):
    repo.ci({SHARD_1: SHAPES, SHARD_2: None})
    pr = open_pull(repo)
    pr.ci({SHARD_1: SHAPES, SHARD_2: None})
    commit(repo)
    later = repo.start_run(jobs=[SHARD_1, SHARD_2])
    later.finish(SHARD_1)
    drci.settle()
    later.finish(SHARD_2, "failure", SHAPES)
    drci.settle()
    assert "was fixed" not in summary(pr)

    commit(repo, {SHARD_1: None, SHARD_2: None})
    drci.settle()
    assert "was fixed" in summary(pr)


def test_a_failure_of_the_push_run_stands_when_the_merge_run_fails_too(drci, repo):
    repo.ci({"unit": None})
    pr = open_pull(repo, author="maintainer", fork=False)
    commit(repo, {"unit": ORDER})
    repo.ci({"unit": SHAPES}, branch=pr.branch)
    pr.ci({"unit": ORDER})
    drci.settle()
    judged = [(each["verdict"], each["jobs"][0]["name"]) for each in findings(pr)]
    assert judged == [("new", "CI / unit (push)"), ("trunk", "CI / unit")]


def test_a_second_run_on_the_same_merge_is_a_rerun(drci, repo):
    repo.ci({"unit": None})
    pr = failing_pull(repo, SHAPES)
    drci.wait(minutes=5)
    pr.ci({"unit": None})
    drci.settle()
    assert reasons(pr) == ["passed_on_same_code_only_here"]


@pytest.mark.parametrize("event", ["schedule", "push"])
def test_a_job_that_pull_requests_never_run_has_not_gone(drci, repo, event):
    repo.ci({"rocm": SHAPES}, name="Nightly", event=event)
    pr = failing_pull(repo, SHAPES)
    drci.settle()
    assert verdicts(pr) == ["unknown"]


def test_it_has_not_spread_to_a_job_that_has_not_run_since_the_base_broke(drci, repo):
    repo.ci({A100: None, H100: None})
    commit(repo, {A100: SHAPES})
    pr = open_pull(repo)
    pr.ci({A100: SHAPES, H100: SHAPES})
    drci.settle()
    assert verdicts(pr) == ["unknown", "trunk"]
