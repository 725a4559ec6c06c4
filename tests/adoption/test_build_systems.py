"""One contract for Buildkite, GitLab CI, Jenkins and Azure Pipelines, each against its stand-in."""

import pytest

from drci.providers.client import Client
from tests.adoption.user import environment, intercept, invoke, operator_environment
from tests.bot.commanding import NETWORK
from tests.bot.stories import (
    MISSING_KEY,
    NO_RETRIES,
    ORDER,
    SHAPES,
    SHAPES_ERROR,
    check_json,
    commit,
    configure,
    open_pull,
)
from tests.fake_github.web import Response, redirect
from tests.harness import summary

SECRET = "RuntimeError: the private project's words"


@pytest.fixture(params=["buildkite", "gitlab", "jenkins", "azure"])
def ci(request, github):
    return getattr(github, request.param)


@pytest.fixture
def drci(start_drci, ci, repo):
    return start_drci(**ci.settings(repo))


def only(*names):
    return pytest.mark.parametrize("ci", names, indirect=True)


def judged(pr):
    """Each failed job's verdict, by the end of its name."""
    return {
        job["name"].rpartition(" / ")[2].rpartition(": ")[2]: finding["verdict"]
        for finding in check_json(pr)["findings"]
        for job in finding["jobs"]
    }


def variables(ci, repo):
    return {f"DRCI_{name.upper()}": value for name, value in ci.settings(repo).items()}


def test_a_failed_job_gets_a_verdict_with_proof_and_a_retry_makes_it_green(ci, drci, repo):
    base = ci.run(repo, {"unit": None, "gpu": ORDER, "lint": None})
    pr = open_pull(repo)
    ci.run(pr, {"unit": SHAPES, "gpu": ORDER, "lint": None})
    drci.settle()
    assert judged(pr) == {"unit": "new", "gpu": "trunk"}
    assert pr.check.conclusion == "failure"
    assert SHAPES_ERROR in summary(pr) and summary(pr).count("[evidence]") == 2
    proofs = [finding["evidence"]["url"] for finding in check_json(pr)["findings"]]
    executions = [base.number, *(job.id for job in base.executions)]
    assert all(any(str(number) in proof for number in executions) for proof in proofs)
    assert ("whole stage" in summary(pr)) == (ci.name in ("jenkins", "azure"))

    pr.comment("maintainer", "/drci rerun unit")
    drci.settle()
    assert ci.retried.count("unit") == 1 and pr.check.conclusion != "success"
    ci.finish_all()
    drci.settle()
    assert ci.retried.count("unit") == 1
    assert pr.check.conclusion == "success" and judged(pr)["unit"] == "flaky"


def test_a_lost_machine_is_named_and_retried_once(ci, drci, repo):
    pr = open_pull(repo)
    ci.start(pr, ["unit"]).finish("unit", "collected 9 items", state="lost", host="gpu-7")
    drci.settle()
    assert judged(pr) == {"unit": "infra"} and ci.retried == ["unit"]
    assert [job.host for job in drci.bot.store.of(repo.id).jobs.failed_on(pr.head)] == ["gpu-7"]
    ci.finish_all(NETWORK)
    drci.settle()
    assert ci.retried == ["unit"] and pr.check.conclusion != "success"


def test_a_job_that_ran_out_of_time_has_failed(ci, drci, repo):
    ci.run(repo, {"unit": None})
    pr = open_pull(repo)
    ci.start(pr, ["unit"]).finish("unit", "collected 9 items", state="timed_out")
    drci.settle()
    assert [each["category"] for each in check_json(pr)["findings"]] == ["timeout"]


@only("buildkite", "gitlab")
def test_a_job_that_no_machine_took_is_infrastructure(ci, drci, repo):
    pr = open_pull(repo)
    ci.start(pr, ["unit"]).finish("unit", state="expired")
    drci.settle()
    assert judged(pr) == {"unit": "infra"} and "No runner took the job" in summary(pr)


def test_an_allowed_failure_blocks_nothing(ci, drci, repo):
    pr = open_pull(repo)
    ci.run(pr, {"unit": None, "nightly": SHAPES}, may_fail=["nightly"])
    drci.settle()
    assert pr.check.conclusion == "success" and not judged(pr)
    assert "nightly" in pr.check.summary and "its CI system says so" in pr.check.summary


def test_a_pull_request_cannot_allow_its_own_failure(ci, drci, repo):
    pr = repo.open_pull({".gitlab-ci.yml": "unit: {allow_failure: true}"})
    ci.run(pr, {"lint": None, "unit": SHAPES}, may_fail=["unit"])
    drci.settle()
    assert pr.check.conclusion != "success" and list(judged(pr)) == ["unit"]


def test_jobs_that_a_broken_base_stopped_are_not_green(ci, drci, repo):
    pipeline = {"compile": MISSING_KEY, "unit": None}
    ci.run(repo, pipeline, needs={"unit": ["compile"]})
    pr = open_pull(repo)
    ci.run(pr, pipeline, needs={"unit": ["compile"]})
    drci.settle()
    assert judged(pr) == {"compile": "trunk"} and check_json(pr)["answer"] == "unknown"
    assert "kept tests from running" in summary(pr)


def test_a_running_or_cancelled_build_is_not_green(ci, drci, repo):
    pr = open_pull(repo)
    build = ci.start(pr, ["lint", "unit"]).finish("lint")
    drci.settle()
    assert pr.check.conclusion is None
    build.cancel()
    drci.settle()
    assert pr.check.conclusion not in (None, "success") and not judged(pr)


@pytest.mark.parametrize(("trigger", "verdict"), [("schedule", "trunk"), ("manual", "unknown")])
def test_a_build_that_may_have_had_other_parameters_is_not_the_bases(
    ci, drci, repo, trigger, verdict
):
    pr = open_pull(repo)
    ci.run(pr, {"unit": SHAPES})
    drci.settle()
    ci.run(repo, {"unit": SHAPES}, trigger=trigger)
    drci.settle()
    assert judged(pr) == {"unit": verdict}


@only("jenkins", "azure")
def test_a_merge_is_compared_with_the_base_that_it_was_made_with(ci, drci, repo):
    ci.run(repo, {"unit": None})
    pr = open_pull(repo)
    commit(repo)
    ci.run(repo, {"unit": SHAPES})
    ci.run(pr, {"unit": SHAPES})
    drci.settle()
    assert judged(pr) == {"unit": "trunk"}


@pytest.mark.parametrize("whose", ["project", "commit", "host"])
def test_a_link_to_anything_else_is_neither_read_nor_rerun(ci, drci, repo, stranger, whose):
    release = repo.push("release", {"train.py": "steps = 9"})
    project = ci.other_project if whose == "project" else ci.project
    pr = open_pull(repo)
    theirs = ci.run(repo, {"deploy": SECRET}, project=project, branch="release", sha=release)
    drci.settle()
    ci.requests.clear()
    link = theirs.url.replace(ci.url, stranger.url) if whose == "host" else theirs.url
    repo.status(pr.head, "deploy", "failure", link)
    pr.comment("maintainer", "/drci rerun")
    drci.settle()
    assert judged(pr) == {"deploy": "unknown"} and "private project" not in summary(pr)
    assert not ci.retried and not stranger.requests
    assert not any(ci.other_project in request.path for request in ci.requests)


def test_the_token_follows_no_redirect(ci, drci, repo, stranger):
    def logs_elsewhere(request, real):
        is_log = request.headers["Accept"] == "text/plain" and "consoleText" not in request.path
        return redirect(stranger.url + request.path) if is_log else real(request)

    intercept(ci, logs_elsewhere)
    first, second = open_pull(repo), open_pull(repo)
    ci.run(first, {"unit": SHAPES})
    drci.settle()
    downloads = len(stranger.requests)
    assert downloads and not any(
        request.headers["Authorization"] or request.headers["PRIVATE-TOKEN"]
        for request in stranger.requests
    )
    intercept(ci, lambda request, _: redirect(stranger.url + "/api"))
    ci.run(second, {"unit": SHAPES})
    drci.settle()
    assert set(judged(second).values()) == {"unknown"}
    assert not any(request.path == "/api" for request in stranger.requests)


@pytest.mark.parametrize("answer", [Response(503), Response(200, {"unexpected": 1}), Response(401)])
def test_a_system_that_cannot_be_read_leaves_its_statuses(ci, drci, repo, answer):
    mend = intercept(ci, lambda *_: answer)
    pr = open_pull(repo)
    ci.run(pr, {"unit": SHAPES})
    drci.settle()
    assert set(judged(pr).values()) == {"unknown"}
    mend()
    if answer.status != 503:
        pr.comment("maintainer", "/drci refresh")
    drci.wait(minutes=15)
    assert list(judged(pr)) == ["unit"] and SHAPES_ERROR in summary(pr)


def test_a_retry_whose_answer_is_lost_is_not_made_twice(ci, drci, repo):
    def lose(request, real):
        answer = real(request)
        return answer if request.method == "GET" else Response(502)

    intercept(ci, lose)
    pr = open_pull(repo)
    ci.run(pr, {"unit": NETWORK})
    drci.settle()
    ci.finish_all()
    drci.settle()
    assert ci.retried == ["unit"] and pr.check.conclusion == "success"


@only("buildkite", "gitlab", "azure")
def test_a_large_build_is_read_within_the_rate_limit(ci, drci, repo):
    configure(repo, NO_RETRIES)
    ci.per_minute = 25
    pr = open_pull(repo)
    ci.run(pr, {f"unit {n}": SHAPES if n < 40 else None for n in range(50)})
    drci.wait(minutes=10)
    assert not ci.throttled
    assert len(judged(pr)) == 40 and len(check_json(pr)["findings"]) == 1


def test_drci_pr_reads_the_jobs_and_starts_nothing(github, ci, repo):
    ci.run(repo, {"unit": None, "data": None})
    pr = open_pull(repo)
    ci.run(pr, {"unit": SHAPES, "data": NETWORK})
    env = environment(github, GITHUB_TOKEN=github.token_for("maintainer"), **variables(ci, repo))
    text = invoke(env, "pr", pr.html_url).stdout
    assert SHAPES_ERROR in text and "[evidence]" in text and not ci.retried


@pytest.mark.parametrize(
    ("change", "state", "words"),
    [
        ({}, "ok", "reads "),
        ({"token": "wrong:token"}, "FAIL", "_TOKEN to "),
        ({"ci_projects": "acme/trainer={url}/job/none"}, "FAIL", "DRCI_CI_PROJECTS"),
        ({"ci_projects": ""}, "warn", "DRCI_CI_PROJECTS"),
    ],
)
def test_the_doctor_checks_the_token(github, ci, repo, tmp_path, change, state, words):
    settings = ci.settings(repo)
    for name, value in change.items():
        settings[f"{ci.name}_token" if name == "token" else name] = value.format(url=ci.url)
    lines = invoke(operator_environment(github, tmp_path, **settings), "doctor").stdout.splitlines()
    (line,) = (line for line in lines if line[6:].lower().startswith(ci.name))
    assert line.startswith(state) and words in line


def test_the_doctor_names_a_project_that_nothing_reads(github, tmp_path):
    env = operator_environment(github, tmp_path, ci_projects="acme/*=http://127.0.0.1:9/acme/ci")
    assert "nothing reads http://127.0.0.1:9/acme/ci" in invoke(env, "doctor").stdout


@only("buildkite", "gitlab", "jenkins")
def test_a_status_that_a_step_posts_is_not_dropped(ci, drci, repo):
    ci.run(repo, {"unit": SHAPES})
    pr = open_pull(repo)
    repo.status(pr.head, "perf/regression", "failure", ci.run(pr, {"unit": SHAPES}).url)
    drci.settle()
    assert judged(pr) == {"unit": "trunk", "perf/regression": "unknown"}


def test_the_catch_up_reads_what_a_long_outage_hid(ci, drci, repo, monkeypatch):
    # The pauses between quick tries take real time, and an hour has hundreds of them.
    monkeypatch.setattr(Client._read.retry, "sleep", lambda _: None)
    mend, pr = intercept(ci, lambda *_: Response(503)), open_pull(repo)
    for target in repo, pr:
        ci.run(target, {"unit": ORDER})
    drci.wait(hours=1)
    mend()
    drci.reconcile()
    assert judged(pr) == {"unit": "trunk"}


def test_a_build_that_fails_after_a_newer_one_passed_is_seen(ci, drci, repo):
    pr = open_pull(repo)
    older = ci.start(pr, ["unit"])
    ci.run(pr, {"unit": None})
    drci.settle()
    older.finish("unit", SHAPES)
    drci.settle()
    assert list(judged(pr)) == ["unit"]


@only("buildkite", "gitlab")
def test_a_manual_build_that_passes_hides_no_other(ci, drci, repo):
    pr = open_pull(repo)
    first = ci.start(pr, ["unit"])
    ci.run(pr, {"smoke": None}, trigger="manual")
    drci.settle()
    assert pr.check.conclusion is None
    intercept(ci, lambda *_: Response(503))
    other = open_pull(repo)
    ci.run(other, {"unit": SHAPES})
    ci.run(other, {"smoke": None}, trigger="manual")
    drci.settle()
    assert first.running and other.check.conclusion != "success"


@only("buildkite")
@pytest.mark.parametrize("answer", [Response(503), Response(401)])
def test_an_outage_in_the_middle_of_a_build_doubles_no_failure(ci, drci, repo, answer):
    pr = open_pull(repo)
    build = ci.start(pr, ["unit", "gpu"]).finish("unit", SHAPES)
    drci.settle()
    intercept(ci, lambda *_: answer)
    build.finish("gpu")
    drci.settle()
    assert "unit" in judged(pr) and not any(name.endswith("/unit") for name in judged(pr))


def test_what_earlier_pull_requests_ran_as_statuses_is_met_by_the_jobs(ci, drci, repo):
    mend = intercept(ci, lambda *_: Response(401))
    for _ in range(3):
        ci.run(open_pull(repo), {"unit": None})
        drci.settle()
    mend()
    pr = open_pull(repo)
    ci.run(pr, {"unit": None})
    drci.settle()
    assert pr.check.conclusion == "success"


def test_a_rerun_waits_out_an_outage_and_a_refusal_is_told(ci, drci, repo):
    pr = open_pull(repo)
    ci.run(pr, {"unit": SHAPES})
    drci.settle()
    mend = intercept(ci, lambda *_: Response(503))
    pr.comment("maintainer", "/drci rerun")
    drci.settle()
    mend()
    drci.wait(minutes=1)
    assert ci.retried == ["unit"]
    ci.finish_all(SHAPES)
    intercept(ci, lambda request, real: real(request) if request.method == "GET" else Response(403))
    drci.settle()
    pr.comment("maintainer", "/drci rerun unit")
    drci.settle()
    assert any("refused the request: `HTTP 403`" in each.body for each in pr.bot_comments)


@only("azure")
def test_without_a_token_a_failure_shows_once(start_drci, ci, repo):
    drci, pr = start_drci(), open_pull(repo)
    ci.run(pr, {"unit": SHAPES})
    drci.settle()
    assert list(judged(pr)) == ["trainer-ci (unit)"]


@only("jenkins")
def test_where_later_stages_cannot_be_seen_the_base_gives_no_green(ci, drci, repo):
    ci.has_stages, pr = False, open_pull(repo)
    for target in repo, pr:
        ci.run(target, {"smoke": SHAPES, "gpu": None}, needs={"gpu": ["smoke"]})
    drci.settle()
    assert judged(pr) == {"pipeline": "trunk"} and pr.check.conclusion != "success"


@only("buildkite")
def test_a_pass_does_not_hide_the_failure_of_its_namesake(ci, drci, repo):
    pr = open_pull(repo)
    ci.run(pr, {"unit": SHAPES, "unit#2": None, "gpu@0": None, "gpu@1": ORDER})
    drci.settle()
    assert set(judged(pr)) == {"unit", "gpu (shard 2)"}


@only("buildkite")
def test_a_hundred_statuses_cost_a_few_requests(ci, drci, repo):
    pr = open_pull(repo)
    build = ci.start(pr, [f"unit {n}" for n in range(50)])
    while build.running:
        build.finish(build.running[0])
        drci.settle()
    assert pr.check.conclusion == "success" and len(ci.requests) <= 5


@only("gitlab")
@pytest.mark.parametrize("mirrors_child", [True, False])
def test_a_child_pipelines_jobs_count_once(ci, drci, repo, mirrors_child):
    ci.mirrors_child, ci.most_per_page = mirrors_child, 1
    ci.run(repo, {"unit": None, "child: unit": SHAPES})
    pr = open_pull(repo)
    ci.run(pr, {"unit": None, "child: unit": SHAPES})
    drci.settle()
    assert judged(pr) == {"unit": "trunk"} and pr.check.conclusion == "success"
    assert "child: unit" in summary(pr)


@only("gitlab")
def test_a_second_pipeline_that_overwrites_the_status_hides_no_failure(github, ci, repo):
    pr = open_pull(repo)
    ci.run(pr, {"unit": SHAPES})
    ci.run(repo, {"unit": None}, branch=pr.branch, sha=pr.head)
    env = environment(github, GITHUB_TOKEN=github.token_for("maintainer"), **variables(ci, repo))
    assert SHAPES_ERROR in invoke(env, "pr", pr.html_url).stdout


@only("jenkins")
def test_without_stages_the_build_is_the_job(ci, drci, repo):
    ci.has_stages = False
    pr = open_pull(repo)
    ci.run(pr, {"unit": SHAPES})
    drci.settle()
    assert list(judged(pr)) == ["pipeline"] and "reruns the whole build" in summary(pr)
    pr.comment("maintainer", "/drci rerun")
    drci.settle()
    ci.finish_all()
    drci.settle()
    assert ci.retried == ["unit"] and pr.check.conclusion == "success"


@only("jenkins")
def test_an_unstable_stage_has_failed(ci, drci, repo):
    ci.marks_unstable = True
    pr = open_pull(repo)
    ci.run(pr, {"unit": SHAPES}, may_fail=["unit"])
    drci.settle()
    assert list(judged(pr)) == ["unit"] and SHAPES_ERROR in summary(pr)


@only("azure")
def test_a_retry_waits_for_the_end_of_its_stage(ci, drci, repo):
    pr = open_pull(repo)
    build = ci.start(pr, ["data", "unit"]).finish("data", NETWORK)
    drci.settle()
    assert not ci.retried
    build.finish("unit")
    drci.settle()
    assert ci.retried == ["data"]
