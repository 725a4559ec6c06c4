"""`/drci compare` repeats a cell on the base and on the head."""

import pytest

from tests.bot.commanding import (
    ASSERTION,
    SUITE,
    end_cell,
    findings,
    finish_cells,
    opened,
    repo_with,
    running_cells,
    say,
)
from tests.bot.stories import verdicts
from tests.harness import summary


@pytest.fixture
def drci(start_drci):
    return start_drci(executors="acme/*=actions")


def in_doubt(drci, config="", minutes=1):
    """A pull request whose cell failed once, where the base's passed once."""
    repo = repo_with(drci.github, SUITE + config)
    pr = opened(drci, repo)
    say(drci, pr, "/te-ci")
    finish_cells(drci, repo, head=ASSERTION, minutes=minutes)
    finish_cells(drci, repo)
    command = f"/drci compare {findings(pr)[0]['id']}"
    assert command in summary(pr)
    return repo, pr, command


def sides(repo):
    runs = running_cells(repo)
    return [r for r in runs if not r.inputs["head"]], [r for r in runs if r.inputs["head"]]


@pytest.mark.parametrize(
    ("config", "failures", "counts", "reason", "conclusion"),
    [
        ("", (0, 6), "base 0 of 8, head 6 of 8.", "new_by_experiment", "failure"),
        (
            "[retries]\ncompare_runs = 3",
            (1, 1),
            "base 1 of 3, head 1 of 3.",
            "flaky_by_experiment",
            "success",
        ),
        (
            "[retries]\ncompare_runs = 3",
            (0, 1),
            "base 0 of 3, head 1 of 3, which is inconclusive.",
            "absent_on_base",
            "failure",
        ),
    ],
)
def test_the_counts_are_reported_and_feed_the_verdict(
    drci, config, failures, counts, reason, conclusion
):
    repo, pr, command = in_doubt(drci, config)
    tested = repo.head()
    repo.push("main", {"other.py": ""})
    assert say(drci, pr, command, "contributor") == ""
    assert {run.inputs["base"] for run in running_cells(repo)} == {tested}
    assert "so far: base 0 of 0" in summary(pr)
    for runs, failing in zip(sides(repo), failures, strict=True):
        for index, run in enumerate(runs):
            end_cell(run, ASSERTION if index < failing else None)
    drci.settle()
    assert counts in summary(pr)
    assert (findings(pr)[0]["reason"], pr.check.conclusion) == (reason, conclusion)
    assert not running_cells(repo)


def test_the_budget_decides_how_often_and_a_push_ends_it(drci):
    repo, pr, command = in_doubt(drci, "[retries]\ngpu_minutes_per_pull = 130", minutes=10)
    assert say(drci, pr, command) == ""
    assert [len(runs) for runs in sides(repo)] == [3, 3]
    assert "under way" in say(drci, pr, command)
    assert len(running_cells(repo)) == 6
    pr.push()
    drci.settle()
    assert not running_cells(repo)


def test_it_is_refused_when_the_budget_allows_too_few_runs_to_tell_anything(drci):
    repo, pr, command = in_doubt(drci, "[retries]\ngpu_minutes_per_pull = 100", minutes=10)
    assert "needed: about 120; left: 100" in say(drci, pr, command)
    assert "Only the author" in say(drci, pr, command, "stranger")
    assert (running_cells(repo), verdicts(pr)) == ([], ["new"])


def test_it_is_refused_for_a_job_that_is_no_cell(drci, repo):
    pr = opened(drci, repo, fork=False)
    pr.ci({"unit": ASSERTION})
    drci.settle()
    assert "only on a finding from a matrix cell" in say(
        drci, pr, f"/drci compare {findings(pr)[0]['id']}"
    )
