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
OOM = "torch.OutOfMemoryError: CUDA out of memory. Tried to allocate 2.00 GiB"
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
@pytest.mark.parametrize("later", ["", ".\n1 passed in 0.01s\n"], ids=["last", "before a pass"])
def test_an_error_after_a_summary_with_no_tally_is_still_seen(tmp_path, options, later):
    printing = MISMATCH.replace("    raise", f"    print({OOM!r})\n    raise")
    log = log_of(tmp_path / "job", printing, *options) + f"{OOM}\n{later}".encode()
    assert {f["category"] for f in failures(tmp_path, log)} == {"precision_mismatch", "gpu_oom"}


@pytest.mark.parametrize("before", ["[rank1]: ", "+ python train.py\n"], ids=["rank", "command"])
@pytest.mark.parametrize("option", ["-v", "--tb=no"])
def test_a_message_that_quotes_a_childs_output_stays_with_its_test(tmp_path, before, option):
    message = f"the child failed:\n{before}{OOM}"
    child = f"def test_child():\n    raise RuntimeError({message!r})\n"
    found = failures(tmp_path, log_of(tmp_path / "job", child + TIMEOUT, option))
    assert [(f["tests"], f["category"]) for f in found] == [
        (["test_job.py::test_child"], "gpu_oom"),
        (["test_job.py::test_wait"], "collective_timeout"),
    ]


def test_a_long_test_id_with_spaces_keeps_its_report(tmp_path):
    long = MISMATCH.replace(
        "def test_close()",
        "import pytest\n@pytest.mark.parametrize('x', ['a b ' * 20])\ndef test_close(x)",
    )
    found = failures(tmp_path, log_of(tmp_path / "job", long + TIMEOUT))
    assert [f["category"] for f in found] == ["precision_mismatch", "collective_timeout"]


def test_ranks_that_each_run_pytest_keep_their_summaries_apart(tmp_path):
    lines = log_of(tmp_path / "job", MISMATCH + TIMEOUT).decode().splitlines()
    log = "".join(f"[default{rank}]:{line}\n" for line in lines for rank in range(2))
    assert {test: f["category"] for f in failures(tmp_path, log) for test in f["tests"]} == BOTH


def test_a_test_that_fails_and_then_breaks_in_teardown_keeps_both_messages(tmp_path):
    fixture = "import pytest\n@pytest.fixture\ndef group():\n    yield\n    raise OSError\n"
    twice = fixture + MISMATCH.replace("test_close()", "test_close(group)")
    found = failures(tmp_path, log_of(tmp_path / "job", twice + TIMEOUT))
    waits = [f["category"] for f in found if f["tests"] == ["test_job.py::test_wait"]]
    assert waits == ["collective_timeout"]
