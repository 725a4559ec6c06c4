"""The verdict table, from webhooks to the comment and the check."""

import pytest

from tests.bot.stories import (
    CONFLICT,
    DISK_FULL,
    MISSING_KEY,
    NO_RETRIES,
    ORDER,
    ORDER_ERROR,
    SHAPES,
    SHAPES_ERROR,
    check_json,
    commit,
    configure,
    failing_pull,
    flake,
    open_pull,
    page,
    pytest_log,
    reasons,
    verdicts,
)
from tests.fake_github.story.pulls import Pull
from tests.harness import summary
from tests.programs import reference


@pytest.fixture
def flaky_main(drci, repo):
    """test_order has failed and then passed on `main`, which is green now."""
    configure(repo, NO_RETRIES)
    flake(repo.ci({"unit": ORDER}))
    commit(repo, {"unit": None})


def test_a_failure_that_the_base_does_not_have_blocks(drci, repo):
    base = repo.ci({"unit": None, "lint": None})
    pr = open_pull(repo)
    run = pr.ci({"unit": SHAPES, "lint": None})
    drci.settle()

    shown = page(pr)
    assert (verdicts(pr), pr.check.conclusion) == (["new"], "failure")
    assert shown.headline == pr.check.title == "❌ 1 failure comes from this PR"
    assert f"{pr.head[:7]} on main at {repo.head()[:7]} · 1 passed · 1 failed" in shown.text
    assert SHAPES_ERROR in shown.unfolded
    assert "Reproduce: pytest tests/test_train.py::test_shapes" in shown.unfolded
    assert {base.jobs["unit"].html_url, run.jobs["unit"].html_url} == set(shown.links)
    assert pr.check.summary in summary(pr)


def test_a_failure_that_the_base_also_has_is_trunk_with_a_link(drci, repo):
    repo.ci({"unit": None})
    broken = commit(repo, {"unit": SHAPES})
    base = commit(repo, {"unit": SHAPES})
    pr = failing_pull(repo, SHAPES)
    drci.settle()

    assert (verdicts(pr), pr.check.conclusion) == (["trunk"], "success")
    assert page(pr).headline == "✅ 1 failure, not from this PR"
    assert base.jobs["unit"].html_url in page(pr).links
    assert f"since {broken.head[:7]}" in page(pr).unfolded


def test_a_base_that_gets_fixed_asks_for_a_fresh_run(drci, repo):
    repo.ci({"unit": SHAPES})
    pr = failing_pull(repo, SHAPES)
    drci.settle()
    fix = commit(repo, {"unit": None})
    drci.settle()
    assert f"fixed by {fix.head[:7]}" in page(pr).text
    assert check_json(pr)["findings"][0]["remedy"] == "fresh_merge"

    commit(repo, {"unit": SHAPES})
    drci.settle()
    assert "fixed by" not in page(pr).text


def test_with_no_result_on_the_base_it_is_unknown_however_common_the_failure(drci, repo):
    repo.ci({"another job": None})
    failing_pull(repo, SHAPES)
    pr = failing_pull(repo, SHAPES)
    drci.settle()

    assert (reasons(pr), verdicts(pr)) == (["no_base_result"], ["unknown"])
    assert pr.check.conclusion == "failure"
    assert page(pr).headline == "❓ Not known whether 1 failure comes from this PR"


def test_a_missing_log_is_unknown_even_when_the_base_has_none_either(drci, repo):
    pr = open_pull(repo)
    for run in (repo.start_run(jobs=["unit"]), pr.start_run(jobs=["unit"])):
        run.finish("unit", "failure", None)
    drci.wait(hours=1)

    assert (reasons(pr), verdicts(pr), pr.check.conclusion) == (["no_log"], ["unknown"], "failure")
    assert "Unrecognised" not in summary(pr)


def test_a_log_that_comes_late_is_read_then(drci, repo):
    repo.ci({"unit": SHAPES})
    pr = open_pull(repo)
    job = pr.ci({"unit": SHAPES}).jobs["unit"]
    log, job.log = job.log, None
    drci.settle()
    assert verdicts(pr) == ["unknown"]

    job.log = log
    drci.wait(minutes=1)
    assert (verdicts(pr), pr.check.conclusion) == (["trunk"], "success")


@pytest.mark.parametrize("status", [403, 502])
def test_a_failed_base_lookup_is_unknown_until_it_works(drci, github, repo, status):
    repo.ci({"unit": SHAPES})
    pr = failing_pull(repo, SHAPES)
    github.fail("GET", "/commits$", status, times=1000)
    drci.settle()
    assert (reasons(pr), verdicts(pr)) == (["base_lookup_failed"], ["unknown"])
    assert pr.check.conclusion == "failure"

    github.faults.orders.clear()
    drci.wait(minutes=1)
    assert (verdicts(pr), pr.check.conclusion) == (["trunk"], "success")


def test_a_crash_in_diagnosis_is_unknown(drci, repo, monkeypatch):
    repo.ci({"unit": SHAPES})
    drci.settle()
    monkeypatch.setattr("drci.diagnosis.job.diagnose", lambda *_, **__: 1 / 0)
    pr = failing_pull(repo, SHAPES)
    drci.settle()

    assert (reasons(pr), verdicts(pr)) == (["diagnosis_crashed"], ["unknown"])
    assert pr.check.conclusion == "failure"


def test_a_known_flake_and_a_new_failure_in_one_job_show_both_and_stay_red(drci, repo, flaky_main):
    pr = failing_pull(repo, pytest_log(test_order=ORDER_ERROR, test_shapes=SHAPES_ERROR))
    drci.settle()

    assert (verdicts(pr), pr.check.conclusion) == (["new", "flaky"], "failure")
    assert page(pr).headline == "❌ 1 failure comes from this PR; 1 probably does not"
    assert SHAPES_ERROR in page(pr).text
    assert ORDER_ERROR in page(pr).text


def test_a_known_flake_is_excused_only_by_a_passing_rerun(drci, repo, flaky_main):
    pr = open_pull(repo)
    run = pr.ci({"unit": ORDER})
    drci.settle()
    assert (reasons(pr), pr.check.conclusion) == (["flaky_elsewhere"], "failure")
    assert "outside this PR it failed, then passed, once in 2 runs" in page(pr).text

    passed = flake(run)
    drci.settle()
    assert (reasons(pr), pr.check.conclusion) == (["passed_on_same_code"], "success")
    assert passed.html_url in page(pr).links


def test_a_flaky_test_that_fails_with_another_error_is_new(drci, repo, flaky_main):
    pr = failing_pull(repo, pytest_log(test_order=SHAPES_ERROR))
    drci.settle()
    assert (verdicts(pr), pr.check.conclusion) == (["new"], "failure")


def test_a_flaky_test_whose_rerun_fails_the_same_way_is_new(drci, repo, flaky_main):
    pr = open_pull(repo)
    pr.ci({"unit": ORDER}).rerun().finish("unit", "failure", ORDER)
    drci.settle()
    assert (reasons(pr), verdicts(pr)) == (["repeated_on_rerun"], ["new"])
    assert pr.check.conclusion == "failure"


def test_a_flake_seen_only_here_stays_open_until_another_pull_has_it(drci, repo):
    repo.ci({"unit": None})
    pr = open_pull(repo)
    flake(pr.ci({"unit": ORDER}))
    drci.settle()
    assert pr.check.conclusion == "success"
    assert "may have brought 1 flaky failure" in page(pr).headline
    assert ORDER_ERROR in page(pr).unfolded

    failing_pull(repo, ORDER)
    drci.settle()
    assert reasons(pr) == ["passed_on_same_code"]


def test_a_flake_in_another_pull_changes_a_verdict_that_was_given_before_it(drci, repo):
    configure(repo, NO_RETRIES)
    repo.ci({"unit": None})
    pr, other = failing_pull(repo, ORDER), open_pull(repo).ci({"unit": ORDER})
    drci.settle()
    assert verdicts(pr) == ["new"]

    flake(other)
    drci.settle()
    assert reasons(pr) == ["flaky_elsewhere"]


def test_a_pass_on_another_merge_is_no_flake(drci, repo):
    repo.ci({"unit": None})
    other = failing_pull(repo, ORDER)
    commit(repo, {"unit": None})
    other.ci({"unit": None})
    pr = failing_pull(repo, ORDER)
    drci.settle()
    assert (verdicts(other), verdicts(pr)) == ([], ["new"])


def test_push_runs_of_one_commit_are_identical_code(drci, repo):
    repo.ci({"unit": None})
    pr = open_pull(repo, fork=False)
    for log in (ORDER, None):
        repo.ci({"unit": log}, branch=pr.branch)
    drci.settle()
    assert reasons(pr) == ["passed_on_same_code_only_here"]


def test_a_pass_of_the_push_does_not_excuse_a_failure_of_the_merge(drci, repo):
    repo.ci({"unit": None})
    pr = failing_pull(repo, SHAPES, fork=False)
    repo.ci({"unit": None}, branch=pr.branch)
    drci.settle()
    assert (verdicts(pr), pr.check.conclusion) == (["new"], "failure")


def test_jobs_carried_over_by_a_partial_rerun_are_not_new_results(drci, repo):
    configure(repo, NO_RETRIES)
    repo.ci({"unit": None, "gpu": None, "lint": None})
    pr = open_pull(repo)
    run = pr.ci({"unit": SHAPES, "gpu": DISK_FULL, "lint": None})
    run.rerun("unit").finish("unit")
    drci.settle()

    assert reasons(pr) == ["infra_awaiting_rerun", "passed_on_same_code_only_here"]
    assert len(drci.bot.store.of(repo.id).jobs.on(pr.head)) == 4


def test_a_lost_runner_is_infrastructure_and_is_excused_by_a_rerun(drci, repo):
    pr = open_pull(repo)
    commit(repo, {"unit": None, "lint": None})
    run = pr.start_run(jobs=["unit", "lint"])
    run.finish("lint")
    run.lose_runner("unit")
    drci.settle()
    assert (verdicts(pr), pr.check.conclusion, run.attempt) == (["infra"], None, 2)
    assert "lost communication" in page(pr).text
    assert check_json(pr)["base_sha"] == repo.head()

    run.finish("unit")
    drci.settle()
    assert (verdicts(pr), pr.check.conclusion) == (["infra"], "success")


def test_a_job_that_hits_its_time_limit_has_failed(drci, repo):
    repo.ci({"unit": None})
    pr = open_pull(repo)
    pr.start_run(jobs=["unit"]).time_out("unit", "tests/test_train.py ....")
    drci.settle()

    (finding,) = check_json(pr)["findings"]
    assert (finding["category"], finding["verdict"]) == ("timeout", "new")


def test_a_bare_exit_status_on_both_sides_is_no_excuse(drci, repo):
    repo.ci({"unit": ""})
    pr = failing_pull(repo, "")
    drci.settle()
    assert (reasons(pr), pr.check.conclusion) == (["not_comparable"], "failure")


def test_a_pass_does_not_hide_a_failed_job_of_the_same_name_in_another_workflow(drci, repo):
    workflow = "name: CI\non: pull_request\n"
    files = {f".github/workflows/{name}.yml": workflow for name in ("cpu", "gpu")}
    repo.push("main", files)
    pr = failing_pull(repo, SHAPES)
    repo.push("main", {".github/workflows/cpu.yml": None})
    pr.ci({"unit": None})
    drci.settle()
    assert pr.check.conclusion == "failure"
    assert SHAPES_ERROR in page(pr).text


def test_a_pass_for_another_pull_with_the_same_head_does_not_hide_a_failure(drci, repo):
    repo.push("release")
    pr = failing_pull(repo, SHAPES, fork=False)
    backport = Pull(repo, "Backport", "", pr.author, repo, pr.branch, "release", draft=False)
    backport.ci({"unit": None})
    drci.settle()
    assert (verdicts(pr), pr.check.conclusion) == (["unknown"], "failure")
    assert "success" not in [check.conclusion for check in pr.checks]


def test_a_run_that_fails_without_a_failed_job_is_unknown_until_it_runs_again(drci, github, repo):
    pr = open_pull(repo)
    run = pr.start_run(jobs=["unit"])
    run.finish("unit", "skipped")
    github.flush()
    drci.due.clear()
    run.attempts[-1].conclusion = "startup_failure"
    run._announce("completed")
    drci.settle()
    assert (verdicts(pr), pr.check.conclusion) == (["unknown"], "failure")

    pr.ci({"unit": None})
    drci.settle()
    assert (verdicts(pr), pr.check.conclusion) == ([], "success")


def test_tests_that_an_excused_failure_kept_from_running_are_named(drci, repo):
    error = "csrc/reduce.cpp:10:5: error: 'scale' was not declared in this scope"
    pr = open_pull(repo)
    for start_run in (repo.start_run, pr.start_run):
        run = start_run(jobs=["build", "gpu tests"], needs={"gpu tests": ["build"]})
        run.finish("build", "failure", error)
        run.finish("gpu tests", "skipped")
    drci.settle()

    assert verdicts(pr) == ["trunk"]
    assert "Tests not run, because an unrelated failure came first: CI / build" in page(pr).unfolded
    assert "CI / gpu tests" in page(pr).unfolded
    assert check_json(pr)["jobs"]["not_run"] == 1


@pytest.mark.parametrize("source", ["git", "origin"])
def test_three_jobs_with_one_conflict_make_one_entry_without_a_rerun(start_drci, repo, source):
    log, file = CONFLICT, "train.py"
    if source == "origin":
        log, file = (
            reference("corpus/origin/logs/conflict.log").read_text(),
            "torch/distributed/algorithms/ddp_comm_hooks/powerSGD_hook.py",
        )
    drci = start_drci(public=True)
    pr = open_pull(repo)
    run = pr.ci(dict.fromkeys(["linux", "mac", "windows"], log))
    drci.settle()

    (finding,) = check_json(pr)["findings"]
    assert (len(finding["jobs"]), finding["remedy"]) == (3, "nothing")
    assert page(pr).headline == "❌ This PR has a merge conflict"
    assert f"**Merge conflict** in `{file}`" in summary(pr)
    assert not [link for link in page(pr).links if "rerun" in link]
    assert "/drci rerun" not in summary(pr)
    assert (pr.check.actions, run.attempt) == ([], 1)


def test_failures_that_share_a_cause_are_one_entry_with_all_their_jobs(drci, repo):
    repo.ci(dict.fromkeys("abc"))
    pr = open_pull(repo)
    pr.ci({"a": SHAPES, "b": SHAPES, "c": MISSING_KEY})
    drci.settle()
    assert [len(finding["jobs"]) for finding in check_json(pr)["findings"]] == [2, 1]
