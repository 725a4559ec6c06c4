"""What `drci report` finds out and sends, and what it says when it cannot."""

import gzip
import http.client
import os
import zipfile

import pytest
import requests

from drci.sending import packing
from drci.sending.result import MAX_UPLOAD_BYTES
from drci.store.database import DatabaseDownError
from tests.adoption.reporting.job import PASSED, Job, check_out, git
from tests.adoption.user import (
    complaint,
    documented,
    shell,
)
from tests.bot.stories import (
    ORDER,
    ORDER_ERROR,
    SHAPES,
    SHAPES_ERROR,
    check_json,
    commit,
    junit,
    open_pull,
    verdicts,
)
from tests.fake_github.web import Response, redirect
from tests.harness import free_port, summary
from tests.pages.stories import signed_in


def test_the_guides_last_step_reports_a_branch_and_a_pull_request(job, drci, repo, pr):
    (script := job.folder / "run_tests.sh").write_text(f"cat <<'END'\n{SHAPES}\nEND\nexit 1\n")
    script.chmod(0o755)
    for ref in "main", pr.head:
        check_out(repo, job.folder, repo.head())
        git(job.folder, "checkout", "-q", *(["-B", "main"] if ref == "main" else [ref]))
        assert shell(documented("In the job"), job.environment(), job.folder).returncode == 1
    drci.settle()
    assert verdicts(pr) == ["trunk"]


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


def test_what_a_private_job_printed_last_is_not_quoted(job, pr):
    job.send(pr.head, "mounting secret-rack-9\ndone with secret-rack-9")
    assert verdicts(pr) == ["unknown"] and "secret-rack" not in summary(pr) + pr.check.text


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
