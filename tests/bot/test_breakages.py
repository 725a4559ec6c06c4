"""What is broken on main, and between which commits it broke, from the results that exist."""

import pytest

from drci.bot.notes import LINEAGE
from tests.bot.commanding import (
    ASSERTION,
    BUILD,
    NETWORK,
    findings,
    finish_cells,
    opened,
    say,
)
from tests.bot.landing import broken, drci, land, repo
from tests.bot.stories import (
    ORDER,
    ORDER_ERROR,
    SHAPES,
    SHAPES_ERROR,
    failing_pull,
    flake,
    pytest_log,
)
from tests.harness import summary

__all__ = ["drci", "repo"]

BOTH = pytest_log(test_shapes=SHAPES_ERROR, test_order=ORDER_ERROR)
WORKFLOW = "name: CI\non: [push, pull_request]\njobs:\n"
JOB = "  {}:\n    runs-on: gpu\n    steps: [{{run: pytest}}]\n"


def by_test(drci, repo):
    return {each.failure.tests[0].split("::")[1]: each for each in broken(drci, repo)}


def test_each_cause_has_its_own_range_and_all_of_its_jobs(drci, repo):
    good = land(drci, repo, 101, {"unit": None, "gpu": None})
    land(drci, repo, 102)
    bad = land(drci, repo, 103, {"unit": SHAPES, "gpu": SHAPES})
    land(drci, repo, 104, {"unit": BOTH, "gpu": SHAPES})

    found = by_test(drci, repo)
    shapes, order = found["test_shapes"], found["test_order"]
    assert [job.name for job in shapes.jobs] == ["CI / gpu", "CI / unit"]
    assert (shapes.origin.last_good, shapes.origin.first_bad) == (good, bad)
    assert (shapes.origin.pulls, shapes.origin.culprit) == ((102, 103), None)
    assert (order.origin.culprit.pull, order.strikes, shapes.strikes) == (104, 1, 2)

    land(drci, repo, 105, {"unit": ORDER, "gpu": None})
    assert [each.key for each in broken(drci, repo)] == [order.key]


@pytest.mark.parametrize("log", [BUILD, NETWORK, pytest_log(test_shapes="KeyError: 'x'")])
def test_a_commit_that_stopped_for_another_cause_is_not_good(drci, repo, log):
    good = land(drci, repo, 101, {"unit": None})
    land(drci, repo, 102, {"unit": log})
    land(drci, repo, 103, {"unit": SHAPES})
    (only,) = broken(drci, repo)
    assert (only.origin.last_good, only.origin.pulls) == (good, (102, 103))


def test_a_cause_stays_while_a_broken_build_hides_it(drci, repo):
    land(drci, repo, 101, {"unit": None})
    land(drci, repo, 102, {"unit": SHAPES})
    land(drci, repo, 103, {"unit": BUILD})
    assert [each.failure.category for each in broken(drci, repo)] == ["build_error", "test_failure"]


def test_commits_count_in_their_order_and_not_in_that_of_their_runs(drci, repo):
    oldest, good = land(drci, repo, 101), land(drci, repo, 102)
    land(drci, repo, 103, {"unit": SHAPES})
    for sha in (good, oldest):
        drci.wait(hours=1)
        repo.ci({"unit": None}, sha=sha)
    assert broken(drci, repo)[0].origin.culprit.pull == 103


def test_without_a_lineage_there_are_two_ends_and_no_culprit(drci, repo):
    good, bad = land(drci, repo, 101, {"unit": None}), land(drci, repo, 102, {"unit": SHAPES})
    drci.settle()
    drci.bot.store.of(repo.id).notes.drop(LINEAGE, "main")
    origin = broken(drci, repo)[0].origin
    assert (origin.last_good, origin.first_bad, origin.culprit) == (good, bad, None)


def test_a_failure_that_moved_to_another_shard_keeps_its_origin(drci, repo):
    land(drci, repo, 101, {"shard 1": None, "shard 2": None})
    land(drci, repo, 102, {"shard 1": SHAPES, "shard 2": None})
    land(drci, repo, 103, {"shard 1": None, "shard 2": SHAPES})
    assert broken(drci, repo)[0].origin.culprit.pull == 102


def test_a_commit_that_passed_before_it_failed_is_not_blamed(drci, repo):
    land(drci, repo, 101, {"unit": None})
    land(drci, repo, 102, {"unit": None})
    drci.wait(days=1)
    repo.ci({"unit": SHAPES}, event="schedule")
    assert broken(drci, repo)[0].origin.culprit is None


def test_a_flake_before_the_breakage_widens_the_range(drci, repo):
    for pull in range(80, 101):
        land(drci, repo, pull, {"unit": None})
    land(drci, repo, 101)
    flake(repo.ci({"unit": SHAPES}))
    land(drci, repo, 102)
    for pull in range(103, 108):
        land(drci, repo, pull, {"unit": SHAPES})
    origin = broken(drci, repo)[0].origin
    assert origin.pulls[-3:] == (101, 102, 103) and not origin.culprit


def test_the_same_error_in_a_test_that_was_mended_is_not_blamed(drci, repo):
    land(drci, repo, 101, {"unit": None})
    land(drci, repo, 102, {"unit": pytest_log(test_old=SHAPES_ERROR)})
    land(drci, repo, 103, {"unit": pytest_log(test_old=SHAPES_ERROR, test_new=SHAPES_ERROR)})
    assert broken(drci, repo)[0].origin.culprit.pull == 102
    land(drci, repo, 104, {"unit": pytest_log(test_new=SHAPES_ERROR)})
    origin = broken(drci, repo)[0].origin
    assert (origin.pulls, origin.culprit) == ((102, 103), None)


def test_results_of_commits_that_a_forced_push_removed_do_not_count(drci, repo):
    kept = land(drci, repo, 101)
    land(drci, repo, 102, {"unit": SHAPES})
    drci.wait(hours=1)
    repo.move("main", repo.git.commits[kept], "maintainer")
    assert broken(drci, repo) == []
    bad = land(drci, repo, 103, {"unit": SHAPES})
    assert broken(drci, repo)[0].origin.first_bad == bad


def test_a_nightly_failure_is_listed_until_that_job_runs_again(drci, repo):
    land(drci, repo, 101, {"all": SHAPES}, name="Nightly", event="schedule")
    drci.wait(days=10)
    land(drci, repo, 102, {"unit": None})
    assert [each.jobs[0].name for each in broken(drci, repo)] == ["Nightly / all"]


def test_a_job_that_its_workflow_no_longer_runs_is_gone(drci, repo):
    land(drci, repo, 101, {"unit": None, "old": SHAPES})
    land(drci, repo, 102)
    run = repo.start_run(jobs=["unit", "old"])
    run.finish("unit")
    run.finish("old", "skipped")
    assert len(broken(drci, repo)) == 1
    land(drci, repo, 103, {"unit": None})
    assert broken(drci, repo) == []


@pytest.mark.parametrize("text", [WORKFLOW + JOB.format("unit"), None])
def test_a_job_that_the_files_no_longer_have_is_gone_before_any_run(drci, repo, text):
    path = ".github/workflows/ci.yml"
    repo.push("main", {path: WORKFLOW + JOB.format("unit") + JOB.format("old")})
    repo.ci({"unit": None, "old": SHAPES})
    opened(drci, repo)
    assert len(broken(drci, repo)) == 1
    repo.push("main", {path: text})
    land(drci, repo, 101)
    drci.wait(minutes=20)
    assert broken(drci, repo) == []


@pytest.mark.parametrize("witness", ["it failed before", "another author", "its fix lands"])
def test_a_cell_is_gone_once_passes_in_pull_requests_show_it(drci, repo, witness):
    land(drci, repo, 101)
    held, mending = opened(drci, repo), opened(drci, repo, {"fix.py": ""})
    say(drci, held, "/te-ci")
    finish_cells(drci, repo, head=ASSERTION)
    finish_cells(drci, repo, base=ASSERTION)
    say(drci, mending, "/te-ci")
    finish_cells(drci, repo)
    assert [each.jobs[0].name for each in broken(drci, repo)] == ["sums"]

    land(drci, repo, 102)
    for pr in (mending, opened(drci, repo, {"fix.py": "", "more.py": ""})):
        say(drci, pr, "/te-ci")
        finish_cells(drci, repo)
    assert len(broken(drci, repo)) == 1

    if witness == "its fix lands":
        mending.merge()
    else:
        other = held if witness == "it failed before" else opened(drci, repo, author="maintainer")
        say(drci, other, "/te-ci")
        finish_cells(drci, repo)
    assert broken(drci, repo) == []


def test_optional_jobs_and_single_strikes_of_a_flake_can_be_told_apart(drci, repo):
    land(drci, repo, 101, {"unit": None, "bench": None})
    flake(failing_pull(repo, SHAPES).ci({"unit": SHAPES}))
    land(drci, repo, 102, {"unit": SHAPES, "bench": ORDER})
    found = by_test(drci, repo)
    shapes, order = found["test_shapes"], found["test_order"]
    assert (shapes.is_optional, shapes.may_be_a_flake, shapes.origin.culprit) == (False, True, None)
    assert (order.is_optional, order.may_be_a_flake) == (True, False)

    land(drci, repo, 103, {"unit": SHAPES})
    assert not by_test(drci, repo)["test_shapes"].may_be_a_flake


def test_a_job_that_does_not_say_why_is_its_own_cause(drci, repo):
    land(drci, repo, 101, {"unit": None})
    land(drci, repo, 102, {"unit": "all is well"})
    (only,) = broken(drci, repo)
    assert (only.key, only.origin.culprit.pull) == ("job:CI / unit", 102)


def test_a_held_up_pull_request_gives_the_range_and_follows_it_as_it_narrows(drci, repo):
    good = land(drci, repo, 100, {"unit": None})
    shas = {pull: land(drci, repo, pull) for pull in range(101, 113)}
    bad = land(drci, repo, 113, {"unit": SHAPES})
    pr = failing_pull(repo, SHAPES)
    drci.settle()
    origin = {"last_good": good, "first_bad": bad, "commits": 13, "pulls": list(range(101, 114))}
    assert (findings(pr)[0]["origin"], findings(pr)[0]["broken_by"]) == (origin, None)
    assert "one of 13 commits" in summary(pr) and "and 3 more" in summary(pr)
    assert "/drci bisect" not in summary(pr)

    repo.ci({"unit": SHAPES}, sha=shas[101])
    drci.settle()
    assert "broken on main by #101" in summary(pr)


def test_a_commit_is_named_by_its_sha_unless_github_knows_its_pull_request(drci, repo):
    land(drci, repo, 100, {"unit": None})
    pushed = repo.push("main", {"a.py": ""}, "Thanks to @someone")
    repo.ci({"unit": SHAPES})
    merged = opened(drci, repo)
    merged.merge()
    repo.ci({"unit": BOTH})
    pr = failing_pull(repo, BOTH)
    drci.settle()
    assert f"broken on main by `{pushed[:7]}`" in summary(pr) and "@" not in summary(pr)
    assert f"broken on main by #{merged.number}" in summary(pr)


def test_a_pass_in_which_every_test_was_skipped_is_not_good(drci, repo):
    land(drci, repo, 100, {"gpu": None})
    land(drci, repo, 101)
    repo.start_run(jobs=["gpu"]).finish("gpu", "success", "======== 12 skipped in 0.20s ========")
    land(drci, repo, 102, {"gpu": SHAPES})
    pr = opened(drci, repo)
    pr.ci({"gpu": SHAPES})
    drci.settle()
    assert findings(pr)[0]["origin"]["pulls"] == [101, 102]


def test_another_ci_systems_results_name_the_commit_too(github, start_drci, repo):
    drci = start_drci(circleci_token=github.circleci.token)
    for pull, log in ((101, None), (102, SHAPES), (103, SHAPES)):
        github.circleci.job(repo, land(drci, repo, pull), "gpu", log, branch="main")
    pr = opened(drci, repo)
    github.circleci.job(repo, pr.head, "gpu", SHAPES)
    drci.settle()
    assert "broken on main by #102" in summary(pr)
    assert broken(drci, repo)[0].origin.culprit.pull == 102


def test_without_ci_on_main_the_runs_of_merged_pull_requests_name_it(drci, repo):
    for log in (None, SHAPES, SHAPES):
        merged = failing_pull(repo, log)
        merged.merge()
        drci.wait(hours=1)
    pr = failing_pull(repo, SHAPES)
    drci.settle()
    assert f"broken on main by #{merged.number - 1}" in summary(pr)
