"""Tests that did not run are not green, until a maintainer accepts that."""

import pytest

from tests.bot.commanding import BUILD, NETWORK, SUITE, opened, repo_with, say
from tests.bot.shapes import (
    ALL_PASSED,
    ALL_SKIPPED,
    CI_FILE,
    PYTHON_MATRIX,
    PYTHONS,
    STOPPED_EARLY,
    accept,
    add_workflow,
    end,
    pass_reruns,
)
from tests.bot.stories import (
    ORDER,
    SHAPES,
    check_json,
    configure,
    failing_pull,
    open_pull,
    page,
    reasons,
    verdicts,
)

LINT = "train.py:1:8: F401 [*] `os` imported but unused\nFound 1 error."


@pytest.fixture
def drci(start_drci):
    return start_drci(executors="acme/*=actions")


@pytest.mark.parametrize(
    ("jobs", "failing", "untested"),
    [
        ({"gpu": ""}, {"gpu": STOPPED_EARLY}, ["gpu"]),
        ({"build": "", "gpu": "needs: [build]"}, {"build": BUILD}, ["build", "gpu"]),
        ({"lint": "", "gpu": "needs: [lint]"}, {"lint": LINT}, ["gpu"]),
        ({"test": PYTHON_MATRIX}, {PYTHONS[0]: SHAPES}, PYTHONS[1:]),
    ],
    ids=["pytest -x", "build", "lint", "fail-fast"],
)
def test_a_broken_base_that_stops_tests_must_be_fixed_first(drci, repo, jobs, failing, untested):
    add_workflow(repo, **jobs)
    end(repo.trigger("push"), failing)
    pr = open_pull(repo)
    end(pr.trigger(), failing)
    drci.settle()
    told = check_json(pr)
    assert (verdicts(pr), told["unexcused"], told["answer"]) == (["trunk"], 0, "unknown")
    assert (pr.check.conclusion, told["untested"]) == ("failure", [f"CI / {n}" for n in untested])
    assert "only once main is fixed" in page(pr).unfolded

    accept(drci, repo, pr)
    assert pr.check.conclusion == "success"


def test_a_broken_lint_job_stops_only_what_waits_for_it(drci, repo):
    add_workflow(repo, lint="", gpu="", weekly="if: github.event_name == 'schedule'")
    repo.ci({"lint": LINT, "gpu": None})
    pr = open_pull(repo)
    (run,) = pr.trigger()
    run.finish("lint", "failure", LINT)
    run.finish("weekly", "skipped")
    end([run])
    drci.settle()
    assert pr.check.conclusion == "success"


@pytest.mark.parametrize(
    ("step", "conclusion"), [("Run pytest", "failure"), ("Upload test results", "success")]
)
def test_a_failed_step_stops_the_steps_after_it(drci, repo, step, conclusion):
    pr = open_pull(repo)
    for run in (repo.start_run(jobs=["linux"]), pr.start_run(jobs=["linux"])):
        run.finish("linux", "failure", LINT, skipped_steps=[step])
    drci.settle()
    assert (verdicts(pr), pr.check.conclusion) == (["trunk"], conclusion)


@pytest.mark.parametrize("on_base", [LINT, STOPPED_EARLY], ids=["lint", "pytest -x"])
def test_a_base_that_stopped_early_says_nothing_of_later_tests(drci, repo, on_base):
    repo.ci({"unit": on_base})
    pr = failing_pull(repo, ORDER)
    drci.settle()
    assert verdicts(pr) == ["unknown"]


def test_an_outage_on_both_sides_needs_a_rerun(drci, repo):
    repo.ci({"gpu": NETWORK})
    pr = open_pull(repo)
    run = pr.ci({"gpu": NETWORK})
    drci.settle()
    assert (verdicts(pr), run.running) == (["infra"], ["gpu"])
    end([run], {"gpu": NETWORK})
    drci.settle()
    assert (verdicts(pr), pr.check.conclusion) == (["infra"], "failure")


@pytest.mark.parametrize(
    ("labels", "usual_minutes", "on_base", "quota", "conclusion"),
    [
        (["gpu"], 1, ALL_PASSED, 5000, "failure"),
        (["cpu"], 30, ALL_PASSED, 5000, "failure"),
        (["gpu"], 1, ALL_SKIPPED, 5000, "success"),
        (["cpu"], 1, ALL_PASSED, 5000, "success"),
        (["gpu"], 1, ALL_PASSED, 100, "success"),
    ],
    ids=["on a GPU", "much quicker", "as on the base", "no reason to look", "no quota"],
)
def test_a_pass_that_skipped_every_test(
    drci, github, repo, labels, usual_minutes, on_base, quota, conclusion
):
    github.quota_left = quota
    repo.start_run(jobs=["unit"]).finish("unit", "success", on_base, minutes=usual_minutes)
    drci.wait(hours=1)
    pr = open_pull(repo)
    pr.start_run(jobs=["unit"], labels=labels).finish("unit", "success", ALL_SKIPPED, minutes=1)
    drci.settle()
    assert pr.check.conclusion == conclusion
    assert reasons(pr) == ["all_skipped"] * (conclusion == "failure")


def test_a_base_that_skipped_every_test_proves_no_blame(drci, repo):
    repo.start_run(jobs=["unit"], labels=["gpu"]).finish("unit", "success", ALL_SKIPPED)
    pr = failing_pull(repo, SHAPES)
    drci.settle()
    assert verdicts(pr) == ["unknown"]


def test_a_requested_suite_of_which_no_cell_ran_is_no_pass(drci, github):
    pr = opened(drci, repo_with(github, SUITE))
    pr.ci({"lint": None})
    github.fail("POST", "/dispatches", 422, 5)
    say(drci, pr, "/te-ci")
    assert (pr.check.conclusion, check_json(pr)["untested"]) == ("failure", ["sums"])


@pytest.mark.parametrize("how", ["skips", "drops", "deletes"])
def test_a_job_that_the_pull_request_switches_off_needs_a_maintainer(drci, repo, how):
    add_workflow(repo, "Lint", lint="")
    add_workflow(repo, unit="", gpu="")
    pr, other = (repo.open_pull({CI_FILE: None if how == "deletes" else "edited"}) for _ in "ab")
    for each in (pr, other):
        each.ci({"lint": None}, name="Lint")
        if how != "deletes":
            run = each.start_run(jobs=["unit", "gpu"] if how == "skips" else ["unit"])
            run.finish("unit")
            for name in run.running:
                run.finish(name, "skipped")
    drci.wait(minutes=11)
    assert (reasons(pr), pr.check.title) == (
        ["switched_off"],
        "❓ Not known: the tests of 1 job did not run",
    )

    accept(drci, repo, pr)
    assert (pr.check.conclusion, other.check.conclusion) == ("success", "failure")


def test_a_matrix_that_was_skipped_counts_as_run_once_its_legs_have(drci, repo):
    add_workflow(repo, lint="", test=f"needs: [lint], {PYTHON_MATRIX}")
    pr = open_pull(repo)
    (run,) = end(pr.trigger(), {"lint": NETWORK})
    pass_reruns(drci, run)
    assert pr.check.conclusion == "success"


def test_a_second_run_that_skips_everything_hides_no_stopped_job(drci, repo):
    add_workflow(repo, lint="", gpu="needs: [lint]")
    end(repo.trigger("push"), {"lint": LINT})
    pr = open_pull(repo)
    end(pr.trigger(), {"lint": LINT})
    drci.wait(minutes=1)
    second = pr.start_run(jobs=["lint", "gpu"])
    for name in second.running:
        second.finish(name, "skipped")
    drci.settle()
    assert (pr.check.conclusion, check_json(pr)["untested"]) == ("failure", ["CI / gpu"])


def test_a_job_that_is_skipped_behind_an_optional_one_has_not_run(drci, repo):
    add_workflow(repo, lint="", gpu="needs: [lint]")
    configure(repo, '[jobs]\noptional = ["CI / lint"]')
    pr = open_pull(repo)
    end(pr.trigger(), {"lint": LINT})
    drci.settle()
    assert (pr.check.conclusion, check_json(pr)["untested"]) == ("failure", ["CI / gpu"])


def test_skipping_every_test_twice_is_no_better(drci, repo):
    pr = open_pull(repo)
    run = pr.start_run(jobs=["gpu"])
    run.finish("gpu", "success", ALL_SKIPPED)
    run.rerun("all").finish("gpu", "success", ALL_SKIPPED)
    drci.settle()
    assert reasons(pr) == ["all_skipped"]


@pytest.mark.parametrize(
    ("condition", "conclusion"),
    [
        ("github.event_name == 'schedule'", "success"),
        ("github.event_name == 'push' && (github.ref == 'refs/heads/main' || inputs.x)", "success"),
        ("startsWith(github.ref, 'refs/tags/')", "success"),
        ("github.event_name == 'schedule' || vars.GPU", "failure"),
        ("!(github.event_name == 'schedule')", "failure"),
        ("github.event_name != 'schedule'", "failure"),
    ],
)
def test_a_job_that_the_base_never_runs_for_pull_requests_is_not_switched_off(
    drci, repo, condition, conclusion
):
    add_workflow(repo, unit="", soak=f'if: "{condition}"')
    pr = repo.open_pull({CI_FILE: "edited"})
    run = pr.start_run(jobs=["unit", "soak"])
    run.finish("soak", "skipped")
    end([run])
    drci.settle()
    assert pr.check.conclusion == conclusion
