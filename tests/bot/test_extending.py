"""A CI system or an executor is one class and one registry line, as docs/architecture.md says."""

from dataclasses import replace

import pytest

from drci.diagnosis.job import JobFiles
from drci.matrix.executor import Executor
from drci.matrix.executors import EXECUTORS
from drci.matrix.order import Outcome
from drci.model import Gap, RerunState, Status
from drci.providers import SYSTEMS, CiSystem
from drci.providers.system import Listing, Progress
from tests.adoption.user import complaint, invoke, operator_environment
from tests.bot.commanding import ASSERTION, MATRIX, NETWORK, opened, repo_with, say
from tests.bot.stories import verdicts
from tests.harness import summary


@pytest.fixture
def treadmill():
    """A CI system whose jobs report as statuses that link to `treadmill.test/NUMBER`."""
    logs, rerun = {}, []

    class Treadmill(CiSystem):
        name, title = "treadmill", "Treadmill"

        @classmethod
        def check(cls, settings):
            return "turning"

        def recognises(self, status):
            return status.url in logs

        def jobs_for(self, statuses):
            return Listing([self.job_for(status) for status in statuses])

        def job_for(self, status):
            return replace(
                status,
                key=f"treadmill-{status.url.rpartition('/')[2]}",
                provider=self.name,
                code=f"treadmill:{status.sha}",
                branch="main" if self.access.github.tip("main") == status.sha else None,
                gap=Gap.UNREAD if status.status is Status.FAILED else None,
            )

        def files(self, job, folder):
            (folder / "log").write_text(logs[job.url])
            return JobFiles(folder / "log")

        def rerun(self, jobs, on_commit):
            rerun.extend(job.name for job in jobs)
            return [Progress({job.key: RerunState.STARTED for job in jobs})]

    def run(repo, sha, name, log=""):
        url = f"https://treadmill.test/{len(logs)}"
        logs[url] = log
        repo.status(sha, name, "failure" if log else "success", url)

    run.rerun = rerun
    SYSTEMS.append(Treadmill)
    yield run
    SYSTEMS.remove(Treadmill)


def test_another_ci_systems_jobs_are_read_judged_and_retried(drci, repo, treadmill):
    treadmill(repo, repo.head(), "unit")
    pr = opened(drci, repo)
    treadmill(repo, pr.head, "unit", ASSERTION)
    treadmill(repo, pr.head, "data", NETWORK)
    drci.settle()
    assert (verdicts(pr), treadmill.rerun) == (["new", "infra"], ["data"])
    assert "the loss went up" in summary(pr)


class Pretending(Executor):
    @classmethod
    def for_service(cls, settings):
        return cls()

    def carry_out(self, assignment):
        fails = assignment.ticket.head and ("dtype", "fp16") in assignment.order.cell.axes
        assignment.log.parent.mkdir(parents=True)
        assignment.log.write_text(ASSERTION if fails else "1 passed in 0.1s")
        return Outcome(Status.FAILED if fails else Status.PASSED)


def test_another_executor_runs_cells_on_the_head_and_the_base(github, start_drci, monkeypatch):
    monkeypatch.setitem(EXECUTORS, "pretending", Pretending)
    drci = start_drci(executors="acme/*=pretending")
    pr = opened(drci, repo_with(github, MATRIX))
    assert say(drci, pr, "/te-ci") == ""
    assert verdicts(pr) == ["new"]
    assert "the loss went up" in summary(pr) and "1 passed" in summary(pr)


def test_the_doctor_checks_a_registered_system(github, tmp_path, treadmill):
    lines = invoke(operator_environment(github, tmp_path), "doctor").stdout.splitlines()
    assert any("Treadmill" in line and "turning" in line for line in lines)


def test_a_name_that_no_executor_has_stops_the_service(github, tmp_path):
    line = complaint(
        invoke(operator_environment(github, tmp_path, executors="acme/*=k8s"), "worker")
    )
    assert "'k8s' is no executor; use local, slurm, actions" in line
