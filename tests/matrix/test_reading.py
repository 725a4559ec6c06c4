import pytest

from drci.matrix import logfile
from drci.matrix.order import Outcome, finished_job
from drci.matrix.reading import read_outcome
from drci.model import Gap, Job, Provider, Status

SKIPPED, NONE = "every test was skipped", "no test was found"


def read(tmp_path, text, status=Status.PASSED):
    (log := tmp_path / "log").write_text(text)
    return read_outcome(log, status)


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        ("======= 3 skipped, 1 warning in 0.10s =======", SKIPPED),
        ("\x1b[33m\x1b[1m3 skipped\x1b[0m\x1b[33m in 61.00s (0:01:01)\x1b[0m", SKIPPED),
        ("[rank0]: 2 skipped in 0.1s\n[rank1]: 2 skipped in 0.1s", SKIPPED),
        ("2026-01-02T03:04:05.1234567Z 2 skipped in 0.1s\r\n", SKIPPED),
        ("Ran 2 tests in 0.001s\n\nOK (skipped=2)", SKIPPED),
        ("[  PASSED  ] 0 tests.\n[  SKIPPED ] 2 tests, listed below:", SKIPPED),
        ("100% tests passed, 0 tests failed out of 1\n\t  1 - nccl (Skipped)", SKIPPED),
        ("== 4 deselected in 0.1s ==", NONE),
        ("== 1 warning in 0.1s ==", NONE),
        ("Ran 0 tests in 0.000s\n\nOK", NONE),
        ("No tests were found!!!", NONE),
        ("drci: not run: needs NVLink", "needs NVLink"),
        ("== 1 passed, 3 skipped in 0.1s ==", None),
        ("3 skipped in 0.1s\n1 xfailed in 0.1s", None),
        ("Ran 3 tests in 0.001s\n\nOK (skipped=2)", None),
        ("Ran 1 test in 0.001s\n\nOK\n2 skipped in 0.1s", None),
        ("[  PASSED  ] 10 tests.\n[  SKIPPED ] 2 tests, listed below:", None),
        ("100% tests passed, 0 tests failed out of 2\n\t1 - a (Skipped)\n\t3 - b (Disabled)", None),
        ("12 files copied, 3 skipped in 0.4s", None),
        ("a script with no test runner", None),
        ('  echo "drci: not run: needs 2 GPUs, found 0"', None),
    ],
)
def test_a_cell_in_which_no_test_ran_has_not_passed(tmp_path, text, reason):
    outcome = read(tmp_path, text)
    assert outcome.status is (Status.NOT_RUN if reason else Status.PASSED)
    assert (outcome.not_run_because and outcome.not_run_because.en) == reason


@pytest.mark.parametrize(
    ("text", "status"),
    [
        ("no tests ran in 0.01s\ndrci: exited with status 5", Status.NOT_RUN),
        ("no tests ran in 0.01s\ndrci: exited with status 4", Status.FAILED),
        ("1 skipped in 0.01s\ndrci: killed by signal 11", Status.FAILED),
        ("drci: not run: so I say\ndrci: exited with status 1", Status.FAILED),
        ("drci: exited with status 5", Status.FAILED),
    ],
)
def test_skipping_does_not_hide_a_failure(tmp_path, text, status):
    assert read(tmp_path, text, Status.FAILED).status is status


def test_a_cell_cannot_change_what_it_was_given(tmp_path):
    text = "drci: running on 4 GPUs\ndrci: running on CPU\n[rank 0] drci: backend=nccl\n"
    assert read(tmp_path, text) == Outcome(Status.PASSED, gpus=4, backend="nccl")
    assert read(tmp_path, "drci: backend=[x](y)\n").backend is None


def test_a_failure_without_a_diagnosis_stays_failed_and_says_why(tmp_path, monkeypatch):
    job, failed = Job("k", "unit", Provider.CELL, Status.RUNNING), Outcome(Status.FAILED, host="n1")
    log = tmp_path / "log"
    assert finished_job(job, failed, log, ()).gap is Gap.NO_LOG

    log.write_text("AssertionError: 1 != 2\n")
    assert finished_job(job, failed, log, ()).failures
    assert not finished_job(job, Outcome(Status.PASSED), log, ()).failures

    monkeypatch.setattr("drci.diagnosis.job.diagnose", lambda *_, **__: 1 / 0)
    done = finished_job(job, failed, log, ())
    assert (done.status, done.host, done.gap) == (Status.FAILED, "n1", Gap.CRASHED)


@pytest.mark.parametrize(("size", "gap"), [(30, None), (31, Gap.LOG_CUT)])
def test_a_job_says_when_its_log_was_cut(tmp_path, monkeypatch, size, gap):
    monkeypatch.setattr(logfile, "HEAD_BYTES", 20)
    monkeypatch.setattr(logfile, "TAIL_BYTES", 10)
    capped = logfile.CappedLog(logfile.create(log := tmp_path / "log"))
    for _ in range(size):
        capped.write(b"x")
    capped.close()
    job = Job("k", "unit", Provider.CELL, Status.RUNNING)
    assert log.read_text().count("x") == 30
    assert finished_job(job, Outcome(Status.FAILED), log, ()).gap is gap
