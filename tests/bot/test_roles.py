"""Gates, optional jobs and paperwork, and how `[jobs]` corrects what drci works out."""

import pytest

from tests.bot.commanding import NETWORK, findings
from tests.bot.shapes import (
    CI_FILE,
    ONLY_EXIT_1,
    PYTHON_MATRIX,
    PYTHONS,
    accept,
    add_workflow,
    end,
    gate,
    pass_reruns,
    workflow,
)
from tests.bot.stories import (
    ORDER,
    SHAPES,
    check_json,
    configure,
    open_pull,
    page,
    reasons,
    verdicts,
)


@pytest.fixture
def gated(repo):
    add_workflow(repo, unit="", gpu="", all_green=gate("unit", "gpu"))
    return repo


def played(drci, repo, on_base, on_head):
    end(repo.trigger("push"), on_base)
    pr = open_pull(repo)
    (run,) = end(pr.trigger(), on_head)
    drci.settle()
    return pr, run


@pytest.mark.parametrize(
    ("on_base", "on_head", "verdict", "conclusion"),
    [
        ({}, SHAPES, "new", "failure"),
        ({"unit": SHAPES}, SHAPES, "trunk", "success"),
        ({}, NETWORK, "infra", None),
    ],
)
def test_a_gate_is_no_second_failure(drci, gated, on_base, on_head, verdict, conclusion):
    pr, _ = played(drci, gated, on_base, {"unit": on_head})
    assert (verdicts(pr), pr.check.conclusion) == ([verdict], conclusion)
    assert "all-green" not in page(pr).text


def test_a_gate_passes_with_the_retry_and_is_no_flake(drci, gated):
    pr, run = played(drci, gated, {}, {"unit": NETWORK})
    pass_reruns(drci, run)
    assert (pr.check.title, run.attempt) == ("✅ 1 failure, not from this PR", 2)


def test_a_gate_does_not_defeat_a_waiver(drci, gated):
    pr, _ = played(drci, gated, {}, {"unit": SHAPES})
    accept(drci, gated, pr)
    assert pr.check.conclusion == "success"


def test_no_base_result_excuses_a_gate(drci, gated):
    complaint = "RuntimeError: a required job did not succeed"
    gated.ci({"unit": SHAPES, "gpu": None, "all-green": complaint})
    pr = open_pull(gated)
    run = pr.start_run("CI", ["unit", "gpu", "all-green"])
    run.finish("unit")
    run.finish("gpu", "skipped")
    run.finish("all-green", "failure", complaint)
    drci.settle()
    assert (reasons(pr), pr.check.conclusion) == (["gate_failed"], "failure")
    assert 'required = ["CI / all-green"]' in page(pr).text


def test_tests_under_always_are_no_gate(drci, repo):
    add_workflow(repo, unit="", slow="if: always(), needs: [unit]")
    pr, _ = played(drci, repo, {"unit": SHAPES}, {"unit": SHAPES, "slow": ORDER})
    assert verdicts(pr) == ["new", "trunk"]


def test_the_config_names_a_gate_that_no_file_does(drci, repo):
    configure(repo, '[jobs]\ngates = ["CI / verdict"]')
    pr = open_pull(repo)
    for side in (repo, pr):
        side.ci({"unit": SHAPES, "verdict": ONLY_EXIT_1})
    drci.settle()
    assert (verdicts(pr), pr.check.conclusion) == (["trunk"], "success")


@pytest.mark.parametrize("takes_cancelled", [True, False])
def test_a_retry_also_runs_what_fail_fast_cancelled(drci, github, repo, takes_cancelled):
    github.rerun_takes_cancelled = takes_cancelled
    add_workflow(repo, test=PYTHON_MATRIX, all_green=gate("test"))
    pr, run = played(drci, repo, {}, {PYTHONS[0]: NETWORK})
    pass_reruns(drci, run)
    assert {job.conclusion for job in run.jobs.values()} == {"success"}
    assert (verdicts(pr), pr.check.conclusion) == (["infra"], "success")


def test_a_job_that_failed_in_a_run_that_succeeded_is_optional(drci, repo):
    pr = open_pull(repo)
    pr.ci({"unit": None, "preview": SHAPES}, may_fail=["preview"])
    drci.settle()
    assert (pr.check.title, check_json(pr)["optional"]) == ("✅ 1 job passed", ["CI / preview"])
    assert "test_shapes" in page(pr).text
    assert "test_shapes" not in page(pr).unfolded


def test_a_pull_request_cannot_make_a_job_optional(drci, repo):
    add_workflow(repo, unit="", gpu="")
    end(repo.trigger("push"))
    pr = repo.open_pull({CI_FILE: workflow(unit="", gpu="continue-on-error: true")})
    pr.ci({"unit": None, "gpu": SHAPES}, may_fail=["gpu"])
    drci.settle()
    assert verdicts(pr) == ["new"]


@pytest.mark.parametrize("source", ["file", "config"])
def test_an_optional_job_does_not_keep_the_check_waiting(drci, repo, source):
    extra = "continue-on-error: true" if source == "file" else ""
    add_workflow(repo, unit="", gpu="needs: [unit]", nightly=extra)
    configure(repo, '[jobs]\noptional = ["CI / night*"]' if source == "config" else "")
    pr = open_pull(repo)
    (run,) = pr.trigger()
    for name in ("unit", "gpu"):
        drci.settle()
        assert pr.check.conclusion is None
        run.finish(name)
    drci.settle()
    assert (run.running, pr.check.conclusion) == (["nightly"], "success")


@pytest.mark.parametrize(
    ("context", "state"),
    [
        ("tide", "pending"),
        ("codecov/patch", "failure"),
        ("license/cla", "pending"),
        ("ci/circleci: hold", "pending"),
    ],
)
def test_paperwork_neither_blocks_nor_waits(drci, repo, context, state):
    pr = open_pull(repo)
    repo.status(pr.head, context, state)
    pr.ci({"unit": None})
    drci.settle()
    assert (pr.check.conclusion, pr.comments) == ("success", [])


@pytest.mark.parametrize("by", ["protection", "ruleset"])
def test_githubs_required_checks_add_to_what_is_required(drci, repo, by):
    repo.require_checks(["drci", "codecov/patch", "private/gpu"], by=by)
    pr = open_pull(repo)
    pr.ci({"unit": None})
    repo.status(pr.head, "codecov/patch", "success")
    drci.settle()
    assert (pr.check.conclusion, check_json(pr)["waiting_for"]) == (None, ["private/gpu"])

    repo.status(pr.head, "private/gpu", "success")
    repo.status(pr.head, "codecov/patch", "failure")
    drci.settle()
    assert pr.check.conclusion == "failure"


def test_of_two_globs_the_longer_one_wins(drci, repo):
    configure(repo, '[jobs]\nrequired = ["CI / *"]\noptional = ["CI / test [nightly]"]')
    pr = open_pull(repo)
    pr.ci({"unit": None, "test [nightly]": SHAPES})
    drci.settle()
    assert pr.check.conclusion == "success"


def test_a_glob_that_has_matched_nothing_is_reported(drci, repo):
    configure(repo, '[jobs]\noptional = ["CI / nihgtly", "Weekly / *"]')
    repo.ci({"soak": None}, name="Weekly", event="schedule")
    pr = open_pull(repo)
    pr.ci({"unit": None})
    drci.settle()
    assert "match no job that drci has seen: `CI / nihgtly`\n" in pr.check.summary + "\n"


@pytest.mark.parametrize(
    "text",
    ["jobs: [", "- a list", "name: CI\non: pull_request\njobs: ${{ x }}", "#" * 600_000, b"\xff\0"],
    ids=["invalid", "no workflow", "expression", "huge", "binary"],
)
def test_a_workflow_file_that_cannot_be_read_gives_no_roles(drci, repo, text):
    repo.ci({"unit": None})
    pr = open_pull(repo)
    run = pr.start_run(jobs=["unit", "all-green"])
    repo.push("main", {CI_FILE: text})
    end([run], {"unit": SHAPES})
    drci.settle()
    assert [each["jobs"][0]["name"] for each in findings(pr)] == ["CI / unit", "CI / all-green"]


def test_a_gate_that_drci_cannot_recognise_gets_the_line_that_names_it(drci, repo):
    add_workflow(repo, unit="", all_green="if: always(), needs: [unit], steps: [{run: ./sum.py}]")
    pr, _ = played(drci, repo, {}, {"unit": SHAPES})
    assert page(pr).text.count('gates = ["CI / all-green"]') == 1


def test_a_job_in_which_a_test_failed_is_no_gate_whatever_names_it(drci, repo):
    configure(repo, '[jobs]\ngates = ["CI / all-*"]')
    repo.ci({"unit": SHAPES, "all-reduce": None})
    pr = open_pull(repo)
    pr.ci({"unit": SHAPES, "all-reduce": ORDER})
    drci.settle()
    assert verdicts(pr) == ["new", "trunk"]
