"""Cells that drci runs on the base, to learn whose a failure is and when the base is fixed."""

import pytest

from tests.bot.commanding import (
    ASSERTION,
    MATRIX,
    NETWORK,
    SUITE,
    buttons,
    end_cell,
    findings,
    finish_cells,
    names,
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


def on_base(repo):
    return [run for run in repo.dispatches if not run.inputs["head"]]


@pytest.mark.parametrize(("base", "verdict"), [(None, "new"), (ASSERTION, "trunk")])
def test_a_failed_cell_runs_once_on_its_base_for_all_pull_requests(github, drci, base, verdict):
    repo = repo_with(github, SUITE)
    first, second, late = (opened(drci, repo, {f"{name}.py": ""}) for name in "abc")
    tested = repo.head()
    for pr in (first, second, late):
        say(drci, pr, "/te-ci")
    repo.push("main", {"other.py": ""})
    for run in repo.dispatches[:2]:
        end_cell(run, ASSERTION)
    drci.settle()
    (run,) = on_base(repo)
    assert run.inputs["base"] == tested
    assert (verdicts(first), first.check.conclusion) == (["unknown"], None)
    assert "Not known: drci is running this cell on the base" in summary(first)
    assert "has no result" not in summary(first)

    end_cell(run, base)
    drci.settle()
    assert verdicts(first) == verdicts(second) == [verdict]
    finish_cells(drci, repo, head=ASSERTION)
    assert findings(late)[0]["evidence"]["url"] == run.jobs["cell"].html_url
    assert on_base(repo) == [run]


def test_a_base_cell_that_told_nothing_is_tried_again_after_a_rerun(github, drci):
    repo = repo_with(github, SUITE)
    pr = opened(drci, repo)
    say(drci, pr, "/te-ci")
    finish_cells(drci, repo, head=ASSERTION)
    finish_cells(drci, repo, base=NETWORK)
    assert (verdicts(pr), running_cells(repo)) == (["unknown"], [])
    pr.start_run()
    drci.settle()
    assert "the base has no result" in summary(pr)
    assert "on the base to find out" not in summary(pr)
    drci.wait(minutes=5)
    say(drci, pr, "/drci rerun")
    finish_cells(drci, repo, head=ASSERTION)
    finish_cells(drci, repo)
    assert (verdicts(pr), len(on_base(repo))) == (["new"], 2)


def blocked_by_the_base(drci, repo):
    pr = opened(drci, repo)
    say(drci, pr, "/te-ci")
    end_cell(repo.dispatches[1])
    for _ in ("head", "base"):
        finish_cells(drci, repo, head=ASSERTION, base=ASSERTION, minutes=10)
    assert verdicts(pr) == ["trunk"]
    return pr


def test_when_the_base_is_fixed_the_blocked_pull_request_offers_a_fresh_run(github, drci):
    repo = repo_with(github, MATRIX)
    pr = blocked_by_the_base(drci, repo)
    drci.sweep()
    assert not running_cells(repo)

    fix = repo.push("main", {"loss.py": "fixed\n"})
    drci.sweep()
    finish_cells(drci, repo)
    assert f"The base was fixed by [`{fix[:7]}`]" in summary(pr)
    assert "comment `/te-ci sums`" in summary(pr)
    assert "for a fresh run" in say(drci, pr, "/drci rerun")
    assert buttons(pr) == ["fresh-run"]

    pr.press("fresh-run", "contributor")
    drci.settle()
    (run,) = running_cells(repo)
    assert (names([run]), run.inputs["base"]) == (["sums dtype=fp16"], fix)
    finish_cells(drci, repo)
    assert "2 jobs passed" in summary(pr)


def test_a_base_that_stays_broken_is_tried_seldom_and_within_the_days_budget(github, drci):
    repo = repo_with(github, "[retries]\ngpu_minutes_per_day = 50\n" + MATRIX)
    blocked_by_the_base(drci, repo)

    def is_tried_after(**duration):
        drci.wait(**duration)
        repo.push("main")
        drci.sweep()
        tried = bool(running_cells(repo))
        finish_cells(drci, repo, base=ASSERTION, minutes=10)
        return tried

    assert [is_tried_after(hours=hours) for hours in (0, 0, 6, 6, 24)] == [1, 0, 1, 0, 1]
    assert not is_tried_after(days=7)


def test_failed_cells_are_listed_by_number_and_the_smallest_is_the_one_to_reproduce(github, drci):
    matrix = "matrix = { ranks = [16, 2] }\n"
    suites = f'[suites.all]\ncommand = "a"\nmatrix = {{ ranks = [4] }}\n{SUITE}{matrix}'
    repo = repo_with(github, suites.replace("gpus = 2\n", ""))
    pr = opened(drci, repo)
    say(drci, pr, "/te-ci")
    finish_cells(drci, repo, head=ASSERTION)
    listed = [job["name"] for job in findings(pr)[0]["jobs"]]
    assert listed == ["all ranks=4", "sums ranks=2", "sums ranks=16"]
    assert "Reproduce: `drci run sums ranks=2`" in summary(pr)
