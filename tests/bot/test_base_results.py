"""The base is whatever tested that code, and an old pass proves less than a fresh one."""

import pytest

from tests.bot.commanding import (
    ASSERTION,
    OTHER_ASSERTION,
    SUITE,
    finish_cells,
    opened,
    repo_with,
    running_cells,
    say,
)
from tests.bot.stories import (
    NO_RETRIES,
    ORDER_ERROR,
    SHAPES,
    commit,
    failing_pull,
    open_pull,
    page,
    pytest_log,
    verdicts,
)

INSTALLED = "Successfully installed numpy-2.1.0 torch-2.14.0.dev202612{}\n"


@pytest.fixture
def drci(start_drci):
    return start_drci(executors="acme/*=actions")


@pytest.mark.parametrize(("landed", "verdict"), [(None, "new"), (SHAPES, "trunk")])
@pytest.mark.parametrize("by_webhook", [True, False])
@pytest.mark.parametrize("squash", [True, False])
def test_a_merged_pull_request_has_tested_its_commit(
    drci, github, repo, landed, verdict, by_webhook, squash
):
    if not by_webhook:
        github.drop_webhooks()
    earlier = open_pull(repo)
    commit(repo)
    earlier.ci({"unit": landed})
    drci.settle()
    earlier.merge(squash=squash)
    github.resume_webhooks()
    pr = failing_pull(repo, SHAPES)
    drci.settle()
    assert verdicts(pr) == [verdict]


def test_but_not_if_the_base_moved_after_its_run(drci, repo):
    earlier = failing_pull(repo, SHAPES)
    commit(repo)
    earlier.merge()
    pr = failing_pull(repo, SHAPES)
    drci.settle()
    assert verdicts(pr) == ["unknown"]


def test_a_manual_run_that_checked_out_a_pull_request_is_not_the_bases(drci, repo):
    pr = open_pull(repo)
    repo.ci({"unit": SHAPES}, event="workflow_dispatch", checkout=pr.head)
    pr.ci({"unit": SHAPES})
    drci.settle()
    assert verdicts(pr) == ["unknown"]

    repo.ci({"unit": None}, event="workflow_dispatch")
    drci.settle()
    assert verdicts(pr) == ["new"]


@pytest.mark.parametrize(
    ("path", "verdict"),
    [
        ("added.py", "new"),
        ("./added.py", "new"),
        ("/home/runner/work/trainer/trainer/added.py", "new"),
        ("vendor/added.py", "unknown"),
        ("train.py", "unknown"),
    ],
)
def test_a_complaint_about_an_added_file_needs_no_base(drci, repo, path, verdict):
    pr = repo.open_pull({"added.py": "import os\n", "train.py": "import os\n"})
    pr.ci({"lint": f"{path}:1:8: F401 [*] `os` imported but unused\nFound 1 error."})
    drci.settle()
    assert verdicts(pr) == [verdict]


def fail_alike(drci, repo, *authors, log=SHAPES):
    pulls = []
    for author in authors:
        drci.wait(minutes=1)
        pulls.append(failing_pull(repo, log, author=author))
    drci.settle()
    return pulls


def test_the_base_may_have_broken_since_its_last_nightly(drci, repo):
    repo.ci({"unit": None}, event="schedule")
    for _ in range(12):
        commit(repo)
    for pr in fail_alike(drci, repo, "author-1", "author-2", "author-3", "author-4"):
        assert (verdicts(pr), pr.check.conclusion) == (["unknown"], "failure")
        assert (
            "also fails in 3 other PRs; the base has not run this job for 12 commits"
            in page(pr).unfolded
        )
        assert "a maintainer can run this job on main" in page(pr).unfolded

    repo.ci({"unit": SHAPES}, event="workflow_dispatch")
    drci.settle()
    assert (verdicts(pr), pr.check.conclusion) == (["trunk"], "success")


def test_a_package_may_have_moved_under_a_base_that_has_not(drci, repo):
    repo.start_run(jobs=["unit"]).finish("unit", "success", INSTALLED.format(23))
    drci.wait(days=2)
    _, pr = fail_alike(drci, repo, "author-1", "author-2", log=INSTALLED.format(25) + SHAPES)
    assert verdicts(pr) == ["unknown"]
    assert "base passed: torch 2.14.0.dev20261223 → 2.14.0.dev20261225." in page(pr).unfolded


@pytest.mark.parametrize(("commits", "other"), [(0, "author-2"), (3, "author-1")])
def test_a_fresh_pass_or_one_author_still_blames(drci, repo, commits, other):
    repo.ci({"unit": None})
    for _ in range(commits):
        commit(repo)
    assert [verdicts(pr) for pr in fail_alike(drci, repo, "author-1", other)] == [["new"]] * 2


@pytest.mark.parametrize("automatic", [True, False])
def test_a_cell_with_an_old_pass_is_run_once_more_on_the_base(drci, github, automatic):
    repo = repo_with(github, SUITE + ("" if automatic else NO_RETRIES))
    say(drci, opened(drci, repo), "/te-ci")
    for _head_then_base in range(2):
        finish_cells(drci, repo, head=OTHER_ASSERTION)
    drci.wait(days=2)
    pulls = [opened(drci, repo, author=f"author-{number}") for number in range(3)]
    for pr in pulls:
        say(drci, pr, "/te-ci")
    finish_cells(drci, repo, head=ASSERTION)
    assert [run.inputs["head"] for run in running_cells(repo)] == [""] * automatic
    finish_cells(drci, repo, base=ASSERTION)
    assert [verdicts(pr) for pr in pulls] == [["trunk" if automatic else "unknown"]] * 3


def test_a_manual_run_that_fetches_a_pull_request_itself_is_not_the_bases(drci, repo):
    repo.ci(
        {"unit": f"##[group]Run gh pr checkout 1\n##[endgroup]\n{SHAPES}"},
        event="workflow_dispatch",
    )
    pr = failing_pull(repo, SHAPES)
    drci.settle()
    assert verdicts(pr) == ["unknown"]


def test_a_manual_run_of_the_base_on_a_pull_requests_branch_clears_nothing(drci, repo):
    pr = opened(drci, repo, fork=False, author="maintainer")
    by_hand = {"branch": pr.branch, "event": "workflow_dispatch"}
    repo.ci({"unit": SHAPES}, **by_hand)
    repo.ci({"unit": None}, checkout=repo.head(), **by_hand)
    drci.settle()
    assert pr.check.conclusion == "failure"


def test_a_new_test_is_not_blamed_for_the_error_that_the_base_has(drci, repo):
    repo.ci({"unit": SHAPES})
    pr = repo.open_pull({"tests/test_new.py": ""})
    pr.ci({"unit": SHAPES.replace("test_train.py", "test_new.py")})
    drci.settle()
    assert verdicts(pr) == ["unknown"]


def test_another_error_in_the_same_test_may_have_masked_the_bases(drci, repo):
    repo.ci({"unit": SHAPES})
    commit(repo, {"unit": pytest_log(test_shapes=ORDER_ERROR)})
    pr = failing_pull(repo, SHAPES)
    drci.settle()
    assert verdicts(pr) == ["unknown"]
