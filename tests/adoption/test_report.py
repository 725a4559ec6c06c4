"""`drci token` and `drci report`, from a job's last step to the comment."""

import gzip
import http.client
import json
import os
import re
import subprocess
import zipfile

import pytest
import requests

from drci.sending import packing
from drci.sending.result import MAX_UPLOAD_BYTES
from drci.store.database import DatabaseDownError
from tests.adoption.user import complaint, documented, environment, invoke, shell
from tests.bot.stories import (
    ORDER,
    ORDER_ERROR,
    SHAPES,
    SHAPES_ERROR,
    check_json,
    commit,
    configure,
    junit,
    open_pull,
    verdicts,
)
from tests.bot.test_extending import doctor_environment
from tests.fake_github.web import Response, redirect
from tests.harness import free_port, summary
from tests.pages.stories import signed_in

CI_VARIABLES = re.compile(r"BUILDKITE|GITLAB_CI|JENKINS_URL|TF_BUILD|SLURM_")
PASSED = "9 passed in 3.20s"


class Job:
    """A job's last step, in a folder that is no checkout."""

    def __init__(self, github, drci, repo, folder):
        self.github, self.drci, self.repo, self.folder = github, drci, repo, folder
        self.token = self.operate().stdout.strip()

    def operate(self, *options, repo=None):
        settings = self.drci.bot.settings
        env = doctor_environment(self.github, self.folder, data_dir=settings.data_dir)
        return invoke(env, "token", (repo or self.repo).full_name, *options)

    def environment(self, **variables):
        own = {"DRCI_URL": self.drci.url, "DRCI_TOKEN": self.token, "DRCI_TIME_SCALE": 0.001}
        inherited = {k: v for k, v in environment(self.github).items() if not CI_VARIABLES.match(k)}
        return inherited | {name: str(value) for name, value in (own | variables).items()}

    def run(self, *arguments, files=None, **variables):
        for name, content in (files or {}).items():
            (self.folder / name).parent.mkdir(parents=True, exist_ok=True)
            (self.folder / name).write_text(content)
        self.drci.wait(seconds=5)
        result = invoke(self.environment(**variables), "report", *arguments, *(files or ()))
        self.drci.settle()
        return result

    def send(self, sha, log=None, *options, name="gpu", files=None, **variables):
        status, files = "failed" if log else "passed", {"job.log": log or PASSED} | (files or {})
        arguments = "--job", name, "--status", status, "--sha", sha, *options
        return self.run(*arguments, files=files, **variables)

    def stored(self, sha):
        return self.drci.bot.store.of(self.repo.id).jobs.on(sha)


@pytest.fixture
def drci(start_drci, github, repo):
    return start_drci(public=True, **github.gitlab.settings(repo))


@pytest.fixture
def job(github, drci, repo, tmp_path, monkeypatch):
    (folder := tmp_path / "job").mkdir()
    monkeypatch.chdir(folder)
    return Job(github, drci, repo, folder)


@pytest.fixture
def pr(drci, repo):
    return open_pull(repo)


def git(folder, *arguments, author="someone"):
    who = "-c", f"user.name={author}", "-c", "user.email=someone@example.test"
    ran = subprocess.run(["git", *who, *arguments], cwd=folder, check=True, capture_output=True)
    return ran.stdout.decode().strip()


def check_out(repo, folder, ref):
    git(folder, "init", "-q")
    git(folder, "fetch", "-q", str(repo.git.path), "+refs/*:refs/remotes/origin/*")
    git(folder, "checkout", "-q", ref)


def test_a_reported_job_gets_a_verdict_with_proof_and_a_rerun_makes_it_green(job, repo, pr):
    job.send(repo.head(), None, "--branch", "main", "--url", "https://ci.example/1")
    job.run("--job", "gpu", "--status", "running", "--sha", pr.head)
    assert pr.check.conclusion is None
    assert job.send(pr.head, SHAPES).exit_code == 0
    assert verdicts(pr) == ["new"] and pr.check.conclusion == "failure"
    assert SHAPES_ERROR in summary(pr) and "https://ci.example/1" in summary(pr)
    job.send(pr.head[:10])
    assert verdicts(pr) == ["flaky"] and pr.check.conclusion == "success"


def test_the_guides_last_step_reports_a_branch_and_a_pull_request(job, drci, repo, pr):
    (script := job.folder / "run_tests.sh").write_text(f"cat <<'END'\n{SHAPES}\nEND\nexit 1\n")
    script.chmod(0o755)
    for ref in "main", pr.head:
        check_out(repo, job.folder, repo.head())
        git(job.folder, "checkout", "-q", *(["-B", "main"] if ref == "main" else [ref]))
        assert shell(documented("In the job"), job.environment(), job.folder).returncode == 1
    drci.settle()
    assert verdicts(pr) == ["trunk"]


def test_a_result_is_the_bases_only_for_a_commit_on_that_branch(job, repo, pr):
    other = open_pull(repo)
    job.send(other.head, SHAPES, "--branch", "main")
    job.send(repo.head(), SHAPES)
    job.send(pr.head, SHAPES)
    assert verdicts(pr) == ["unknown"]
    assert [each.branch for each in job.stored(other.head)] == [None]
    job.send(repo.head(), SHAPES, "--branch", "main")
    assert verdicts(pr) == ["trunk"]


def test_a_token_for_pull_requests_cannot_speak_for_the_base(job, repo, pr):
    job.token = job.operate("--pulls-only").stdout.strip()
    assert "403" in complaint(job.send(repo.head(), SHAPES, "--branch", "main"))
    assert job.send(pr.head, SHAPES, "--branch", pr.branch).exit_code == 0
    assert verdicts(pr) == ["unknown"] and job.stored(pr.head)[0].branch is None


def test_tokens_are_listed_revoked_and_stored_as_hashes(job, drci, pr):
    second = job.operate("--pulls-only").stdout.strip()
    ids = [token.split("_")[1] for token in (job.token, second)]
    assert [line.split()[0] for line in job.operate("--list").stdout.splitlines()] == ids
    stored = b"".join(f.read_bytes() for f in drci.bot.settings.data_dir.glob("*.sqlite*"))
    assert ids[0].encode() in stored and job.token.rpartition("_")[2].encode() not in stored
    assert job.operate("--revoke", ids[0]).exit_code == 0
    assert "401" in complaint(job.send(pr.head))
    assert job.send(pr.head, DRCI_TOKEN=second).exit_code == 0
    assert "no such token" in complaint(job.operate("--revoke", ids[0]))


def test_another_repositorys_token_gets_404(github, job, repo, pr):
    other = github.create_repo("acme/other", files={"other.py": "x = 2"})
    job.token = job.operate(repo=other).stdout.strip()
    assert "404" in complaint(job.send(pr.head))
    assert "404" in complaint(job.send(other.head(), None, "--repo", repo.full_name))
    absent = github.create_repo("acme/absent", installed=False)
    assert "the App is not on" in complaint(job.operate(repo=absent))


def test_an_upload_past_the_limit_is_refused_before_it_is_sent(job, drci, pr):
    connection = http.client.HTTPConnection(drci.url.removeprefix("http://"), timeout=30)
    headers = {"Authorization": f"Bearer {job.token}", "Content-Length": MAX_UPLOAD_BYTES + 1}
    connection.request("POST", f"/reports?job=gpu&status=failed&sha={pr.head}", headers=headers)
    assert connection.getresponse().status == 413
    connection.close()


@pytest.mark.parametrize(
    ("change", "body", "status"),
    [
        ({"status": "red"}, b"", 400),
        ({"sha": "main"}, b"", 400),
        ({"job": " "}, b"", 400),
        ({"job": "a\0b"}, b"", 400),
        ({"attempt": 0}, b"", 400),
        ({}, b"no zip", 415),
    ],
)
def test_a_bad_report_is_refused_with_the_reason(job, drci, pr, change, body, status):
    query = {"job": "gpu", "status": "failed", "sha": pr.head} | change
    headers = {"Authorization": f"Bearer {job.token}"}
    answer = requests.post(f"{drci.url}/reports", body, params=query, headers=headers)
    drci.settle()
    assert (answer.status_code, job.stored(pr.head)) == (status, []) and answer.json()["reason"]


def test_a_file_that_cannot_be_sent_does_not_lose_the_result(job, pr, monkeypatch):
    monkeypatch.setattr(packing, "MAX_UPLOAD_BYTES", 5000)
    files = {"huge.log": os.urandom(9000).hex(), "cut.xml": "<testsuite><testcase"}
    line = complaint(job.send(pr.head, SHAPES, "absent.log", files=files))
    assert all(name in line for name in ("absent.log", *files))
    assert SHAPES_ERROR in summary(pr)


def test_a_repeated_report_changes_nothing(github, job, pr):
    running = "--job", "gpu", "--status", "running", "--sha", pr.head
    job.run(*running)
    job.send(pr.head, SHAPES)
    before, requests_before = job.stored(pr.head), len(github.requests)
    assert job.send(pr.head, SHAPES).exit_code == job.run(*running).exit_code == 0
    assert (job.stored(pr.head), len(github.requests)) == (before, requests_before)


@pytest.mark.parametrize("logs", [(SHAPES, None), (None, SHAPES)])
def test_within_one_attempt_a_failure_stands(job, pr, logs):
    for log in logs:
        job.send(pr.head, log, "--attempt", "1")
    assert verdicts(pr) == ["unknown"]
    job.send(pr.head, None, "--attempt", "2")
    assert pr.check.conclusion == "success"


def test_two_failures_of_one_attempt_both_count(job, repo, pr):
    job.send(repo.head(), ORDER, "--branch", "main")
    for log in SHAPES, ORDER:
        job.send(pr.head, log, "--attempt", "1")
    assert verdicts(pr) == ["new", "trunk"]


def test_one_task_of_a_slurm_array_is_not_anothers_rerun(job, pr):
    for task, log in enumerate([SHAPES, None]):
        job.send(pr.head, log, SLURM_JOB_ID=70 + task, SLURM_ARRAY_TASK_ID=task)
    assert verdicts(pr) == ["unknown"] and "gpu (task 0)" in summary(pr)


@pytest.mark.parametrize(
    "files",
    [
        {"cut.xml": "<testsuite><testcase"},
        {"logs.tgz": "never opened"},
        {"more.log": "==== test session starts ====\ncollected 9 items\n\ntests/test_dist.py .."},
    ],
    ids=["broken", "left out", "unfinished"],
)
def test_the_base_excuses_nothing_that_was_not_seen(job, repo, pr, files):
    job.send(repo.head(), ORDER, "--branch", "main")
    job.send(pr.head, ORDER, files=files)
    assert "trunk" in verdicts(pr) and pr.check.conclusion != "success"


@pytest.mark.parametrize("name", ["logs.zip", ".tests.log", "task-12345.log", "job.log.gz"])
def test_a_log_is_read_however_it_was_saved(job, pr, name):
    if name.endswith(".zip"):
        with zipfile.ZipFile(name, "w") as archive:
            archive.writestr("job.log", SHAPES)
    else:
        pack = gzip.compress if name.endswith(".gz") else bytes
        (job.folder / name).write_bytes(pack(SHAPES.encode()))
    (job.folder / "cut.log.gz").write_bytes(gzip.compress(os.urandom(900).hex().encode())[:-99])
    job.run("--job", "gpu \udcff", "--status", "failed", "--sha", pr.head, name, "cut.log.gz")
    first = check_json(pr)["findings"][0]
    assert (first["text"], first["rank"]) == (SHAPES_ERROR, None)


@pytest.mark.parametrize(
    ("own_link", "state", "is_green"),
    [
        ([], "success", False),
        ([], "failure", False),
        (["--url", "https://ci.example/7"], "success", True),
        (["--url", "https://ci.example/7"], "failure", False),
    ],
)
def test_a_later_status_is_a_rerun_only_at_another_link(
    job, drci, repo, pr, own_link, state, is_green
):
    job.send(repo.head(), ORDER, "--branch", "main")
    job.send(pr.head, SHAPES if state == "success" else ORDER, *own_link)
    drci.wait(hours=2)
    repo.status(pr.head, "gpu", state, "https://ci.example/8")
    drci.settle()
    assert (pr.check.conclusion == "success") == is_green


def test_jobs_that_share_a_builds_link_do_not_take_its_status(job, drci, repo, pr):
    job.send(repo.head(), ORDER, "--branch", "main")
    repo.status(pr.head, "whole-build", "failure", "https://ci.example/7")
    job.send(pr.head, None, "--url", "https://ci.example/7", name="lint")
    job.send(pr.head, ORDER, "--url", "https://ci.example/7")
    assert sorted(verdicts(pr)) == ["trunk", "unknown"] and "1 passed" in summary(pr)


def test_what_a_private_job_printed_last_is_not_quoted(job, pr):
    job.send(pr.head, "mounting secret-rack-9\ndone with secret-rack-9")
    assert verdicts(pr) == ["unknown"] and "secret-rack" not in summary(pr) + pr.check.text


def test_a_job_that_never_reports_its_end_is_given_up_on(job, drci, pr):
    job.run("--job", "gpu", "--status", "running", "--sha", pr.head)
    drci.wait(hours=25)
    drci.reconcile()
    assert pr.check.conclusion not in (None, "success")


def test_it_retries_while_the_service_is_down_and_follows_no_redirect(job, pr, stranger):
    assert "cannot reach" in complaint(
        job.send(pr.head, DRCI_URL=f"http://127.0.0.1:{free_port()}")
    )
    accepted = Response(202, {"refused": [], "unused": []})
    answers = [Response(503), Response(502), accepted, redirect(job.drci.url + "/reports")]
    stranger.answer = lambda request: answers.pop(0)
    assert job.send(pr.head, DRCI_URL=stranger.url).exit_code == 0
    assert "302" in complaint(job.send(pr.head, DRCI_URL=stranger.url))
    assert not answers and not job.stored(pr.head)


@pytest.mark.parametrize("report_first", [True, False])
@pytest.mark.parametrize(
    ("log", "state", "expected"),
    [(SHAPES, "failure", "new"), (SHAPES, "success", "new"), (None, "failure", "unknown")],
    ids=["both failed", "only the report failed", "only the status failed"],
)
def test_a_report_joins_its_status_and_a_failure_of_either_counts(
    job, drci, repo, pr, report_first, log, state, expected
):
    job.send(repo.head(), None, "--branch", "main")
    link = "https://ci.example/7"
    steps = [lambda: job.send(pr.head, log, "--url", link)]
    steps.insert(report_first, lambda: repo.status(pr.head, "cluster/gpu", state, link))
    for step in steps:
        step()
        drci.settle()
    assert verdicts(pr) == [expected] and "1 failed" in summary(pr)
    assert "passed" not in summary(pr).partition("\n\n")[0]


def test_a_status_for_many_reporting_jobs_can_be_their_gate(job, drci, repo):
    configure(repo, '[jobs]\ngates = ["blossom-ci"]\n')
    job.send(repo.head(), SHAPES, "--branch", "main")
    pr = open_pull(repo)
    repo.status(pr.head, "blossom-ci", "failure", "https://ci.example/7")
    job.send(pr.head, SHAPES)
    assert verdicts(pr) == ["trunk"]


@pytest.mark.parametrize("report_first", [True, False])
def test_a_report_gives_its_cause_to_the_job_that_drci_reads(github, job, drci, pr, report_first):
    build = github.gitlab.start(pr, ["unit"])
    variables = {"GITLAB_CI": "true", "CI_PROJECT_NAME": "mirror", "CI_JOB_NAME": "unit"}
    steps = [
        lambda: job.run(
            "--status", "failed", files={"job.log": SHAPES}, CI_COMMIT_SHA=pr.head, **variables
        )
    ]
    steps.insert(report_first, lambda: build.finish("unit", "the tests failed; see job.log"))
    for step in steps:
        step()
        drci.settle()
    assert len(verdicts(pr)) == 1 and SHAPES_ERROR in summary(pr)
    pr.comment("maintainer", "/drci rerun")
    drci.settle()
    github.gitlab.finish_all()
    drci.settle()
    assert pr.check.conclusion == "success"


def test_a_report_from_actions_does_not_double_its_job(github, job, drci, repo, pr):
    run = pr.start_run("CI", ["unit"])
    (event := job.folder / "event.json").write_text(
        json.dumps({"pull_request": {"head": {"sha": pr.head}}})
    )
    variables = {"ACTIONS": "true", "EVENT_NAME": "pull_request", "EVENT_PATH": event}
    variables |= {"SHA": "f" * 40, "WORKFLOW": "CI", "JOB": "unit", "RUN_ID": run.id}
    variables |= {"REPOSITORY": repo.full_name, "SERVER_URL": github.web_url, "RUN_ATTEMPT": 1}
    prefixed = {f"GITHUB_{name}": value for name, value in variables.items()}
    assert job.run("--status", "failed", files={"job.log": SHAPES}, **prefixed).exit_code == 0
    run.finish("unit", "failure", SHAPES)
    drci.settle()
    assert [[j["name"] for j in f["jobs"]] for f in check_json(pr)["findings"]] == [["CI / unit"]]


def test_every_kind_of_file_is_read(job, pr):
    died = "Traceback (most recent call last):\nKeyError: 'optimizer'\n"
    ranks = {"logs/rank0.log": "step 1\n", "logs/rank1.log": died}
    job.run("--job", "ranks", "--status", "failed", "--sha", pr.head, files=ranks)
    job.send(pr.head, SHAPES, name="logs", files={"more.log": ORDER, "ok.log": PASSED})
    job.send(pr.head, "exit code 1", name="junit", files=junit(test_grad="OSError: no gradient"))
    found = {(f["jobs"][0]["name"], f["text"], f["rank"]) for f in check_json(pr)["findings"]}
    assert found == {
        ("ranks", "KeyError: 'optimizer'", 1),
        ("logs", SHAPES_ERROR, None),
        ("logs", ORDER_ERROR, None),
        ("junit", "OSError: no gradient", None),
    }


@pytest.mark.parametrize(
    "skipped",
    [
        {"job.log": "=========== 9 skipped in 0.20s ==========="},
        {"junit.xml": '<testsuite><testcase name="test_it"><skipped/></testcase></testsuite>'},
    ],
)
def test_a_pass_in_which_every_test_skipped_is_not_green(job, repo, pr, skipped):
    job.send(repo.head(), None, "--branch", "main")
    job.run("--job", "gpu", "--status", "passed", "--sha", pr.head, files=skipped)
    assert check_json(pr)["answer"] == "unknown"


BUILDKITE = {"BUILDKITE": "true"} | {
    f"BUILDKITE_{name}": value
    for name, value in {
        "COMMIT": "{sha}",
        "BRANCH": "main",
        "PULL_REQUEST": "false",
        "PIPELINE_SLUG": "ci",
        "LABEL": "unit",
        "RETRY_COUNT": "1",
        "BUILD_URL": "https://ci.example/7",
        "JOB_ID": "j",
    }.items()
}
GITLAB = {"GITLAB_CI": "true", "CI_COMMIT_SHA": "{sha}", "CI_COMMIT_REF_NAME": "main"}
GITLAB |= {"CI_PROJECT_NAME": "ci", "CI_JOB_NAME": "unit", "CI_JOB_RETRY_COUNT": "1"}
GITLAB |= {"CI_JOB_URL": "https://ci.example/7"}
JENKINS = {"JENKINS_URL": "https://ci.example/", "GIT_COMMIT": "{sha}", "BRANCH_NAME": "main"}
JENKINS |= {"JOB_NAME": "acme/ci/main", "STAGE_NAME": "unit", "BUILD_URL": "https://ci.example/7"}
AZURE = {"TF_BUILD": "True", "BUILD_SOURCEVERSION": "{sha}", "BUILD_DEFINITIONNAME": "ci"}
AZURE |= {"BUILD_SOURCEBRANCH": "refs/heads/main", "SYSTEM_JOBDISPLAYNAME": "unit"}
AZURE |= {"SYSTEM_JOBATTEMPT": "2", "SYSTEM_COLLECTIONURI": "https://ci.example/7/"}
ACTIONS = {"GITHUB_ACTIONS": "true", "GITHUB_SHA": "{sha}", "GITHUB_REF_NAME": "main"}
ACTIONS |= {"GITHUB_WORKFLOW": "CI", "GITHUB_JOB": "unit", "GITHUB_RUN_ATTEMPT": "2"}
ACTIONS |= {"GITHUB_EVENT_NAME": "push", "GITHUB_SERVER_URL": "https://ci.example/7"}


@pytest.mark.parametrize(
    ("variables", "name", "attempt", "not_the_branchs"),
    [
        (BUILDKITE, "buildkite/ci / unit", 2, {"BUILDKITE_PULL_REQUEST": "7"}),
        (GITLAB, "gitlab/ci / unit", 2, {"CI_PIPELINE_SOURCE": "web"}),
        (JENKINS, "jenkins/ci / unit", 1, {"CHANGE_ID": "7"}),
        (AZURE, "azure/ci / unit", 2, {"BUILD_REASON": "Manual"}),
        (ACTIONS, "CI / unit", 2, {"GITHUB_REF_TYPE": "tag"}),
    ],
)
def test_the_systems_variables_say_the_rest(job, repo, variables, name, attempt, not_the_branchs):
    for more, branch in ({}, "main"), (not_the_branchs, None):
        sha = commit(repo)
        told = {key: value.format(sha=sha) for key, value in variables.items()}
        assert job.run("--status", "passed", **told | more).exit_code == 0
        (stored,) = job.stored(sha)
        assert (stored.name, stored.attempt, stored.branch) == (name, attempt, branch)
        assert stored.url.startswith("https://ci.example/7")


@pytest.mark.parametrize("maker", ["GitHub", "Jenkins"])
def test_a_merge_is_reported_on_the_head_and_compared_with_its_base(job, repo, pr, maker):
    base = commit(repo)
    job.send(base, SHAPES, "--branch", "main")
    first, second = (base, pr.head) if maker == "GitHub" else (pr.head, base)
    check_out(repo, job.folder, first)
    message = f"Merge {second} into {first}" if maker == "GitHub" else "Merge commit into HEAD"
    git(job.folder, "merge", "--no-ff", "-m", message, second, author=maker)
    job.run("--job", "gpu", "--status", "failed", files={"job.log": SHAPES})
    assert verdicts(pr) == ["trunk"]


@pytest.mark.parametrize(
    ("options", "variables", "words"),
    [
        (["--job", "gpu"], {}, "give --sha"),
        (["--sha", "abcdef0"], {}, "give --job"),
        ([], {"DRCI_URL": ""}, "DRCI_URL is not set"),
        ([], {"DRCI_URL": "drci.example"}, "DRCI_URL: expected a URL"),
        ([], {"DRCI_TOKEN": "two words"}, "DRCI_TOKEN is not a token"),
    ],
)
def test_what_is_missing_gets_one_line(job, options, variables, words):
    assert words in complaint(job.run("--status", "passed", *options, **variables))


def test_a_database_that_is_down_is_not_blamed_on_the_address(job, pr, monkeypatch):
    def down(*_):
        raise DatabaseDownError("the disk is full")

    monkeypatch.setattr("drci.store.tokens.find", down)
    assert complaint(job.send(pr.head)).endswith("answered 503: the database is down")


@pytest.mark.parametrize("name", ["ranks.tar", "ranks.tar.gz", "ranks.txz"])
def test_a_tar_is_refused_with_what_to_do_and_the_rest_is_sent(job, pr, name):
    result = job.send(pr.head, SHAPES, files={name: "any bytes"})
    assert f"{name} is a tar archive; unpack it, or zip its files" in complaint(result)
    assert SHAPES_ERROR in summary(pr)


@pytest.mark.parametrize("is_open", [False, True])
def test_a_sent_log_is_for_those_with_write_access(github, start_drci, repo, tmp_path, is_open):
    drci = start_drci(public=True, open_logs_repos="acme/*" if is_open else ())
    job, pr = Job(github, drci, repo, tmp_path), open_pull(repo)
    (log := tmp_path / "job.log").write_text(f"host secret-rack-9\n{SHAPES_ERROR}\n{job.token}\n")
    job.run("--job", "gpu", "--status", "failed", "--sha", pr.head, str(log))
    assert SHAPES_ERROR in summary(pr) and "secret-rack-9" not in summary(pr)
    page = f"{drci.url}/repos/{repo.id}/jobs/{job.stored(pr.head)[0].key}"
    for address in page, f"{page}/log":
        assert requests.get(address).status_code == (200 if is_open else 403)
    text = signed_in(drci, "maintainer").get(f"{page}/log").text
    assert "secret-rack-9" in text and job.token not in text
    assert signed_in(drci, "contributor").get(page).status_code == (200 if is_open else 403)
