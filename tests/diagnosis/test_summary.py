"""Real pytest under CI, where its short summary repeats each message over several lines."""

import sys

import pytest

from tests.diagnosis.triage import failures, output, saved

MISMATCH = """
def test_close():
    raise AssertionError(
        "Tensor-likes are not close!\\n\\nMismatched elements: 4 / 4 (100.0%)\\n"
        "Greatest absolute difference: 1.0 at index (0,) (up to 1e-05 allowed)"
    )
"""
TIMEOUT = """
def test_wait():
    raise RuntimeError("Timed out waiting 25000ms for recv operation to complete")
"""
BOTH = {
    "test_job.py::test_close": "precision_mismatch",
    "test_job.py::test_wait": "collective_timeout",
}


def log_of(folder, tests, *options):
    folder.mkdir()
    saved(folder, tests, "test_job.py")
    return output(folder, "env", "CI=true", sys.executable, "-m", "pytest", *options)


@pytest.mark.parametrize("option", ["-v", "-qq", "--tb=no"])
@pytest.mark.parametrize("tests", [MISMATCH + TIMEOUT, TIMEOUT + MISMATCH], ids=["first", "last"])
def test_one_tests_message_is_not_the_cause_of_another(tmp_path, tests, option):
    found = failures(tmp_path, log_of(tmp_path / "job", tests, option))
    assert {test: f["category"] for f in found for test in f["tests"]} == BOTH
    assert len(found) == len(BOTH)


def test_a_failure_keeps_its_signature_when_another_test_fails_too(tmp_path):
    [alone] = failures(tmp_path, log_of(tmp_path / "base", TIMEOUT))
    together = failures(tmp_path, log_of(tmp_path / "head", MISMATCH + TIMEOUT))
    assert alone["signature"] in {failure["signature"] for failure in together}


@pytest.mark.parametrize("options", [["-qq"], ["-qq", "--tb=no"]], ids=" ".join)
def test_an_error_after_a_summary_with_no_tally_is_still_seen(tmp_path, options):
    log = log_of(tmp_path / "job", MISMATCH, *options)
    log += b"torch.OutOfMemoryError: CUDA out of memory. Tried to allocate 2.00 GiB\n"
    assert {f["category"] for f in failures(tmp_path, log)} == {"precision_mismatch", "gpu_oom"}
