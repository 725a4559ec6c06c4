"""Faults planted in real runs of pytest, unittest, git and a compiler."""

import sys

import pytest

from drci.diagnosis import diagnose, signed
from tests.diagnosis.pairs import against
from tests.diagnosis.triage import failures, output, saved, triage
from tests.programs import need

TESTS = """
import logging, pathlib, subprocess, sys, unittest
import pytest

class ShardCorrupt(Exception):
    pass

def test_own_exception():
    raise ShardCorrupt("shard 7")

def test_logged_and_survived():
    logging.error("CUDA out of memory. Trying a smaller batch")
    assert 1 + 1 == 3

def test_expected_another_error():
    with pytest.raises(RuntimeError, match="CUDA out of memory"):
        raise RuntimeError("something else")

def test_subprocess():
    result = subprocess.run([sys.executable, "-c", "import no_such_kernel"])
    assert result.returncode == 0

@pytest.mark.xfail
def test_known_bug():
    raise MemoryError

def test_segmentation_fault_is_only_a_name():
    pass

class Sums(unittest.TestCase):
    def test_close(self):
        self.assertAlmostEqual(0.5, 0.25)
"""
CATEGORIES = {
    "test_own_exception": "test_failure",
    "test_logged_and_survived": "test_failure",
    "test_expected_another_error": "test_failure",
    "test_subprocess": "dependency",
    "test_close": "precision_mismatch",
}


def by_test(found):
    return {f["tests"][0].replace(":", ".").rpartition(".")[2]: f["category"] for f in found}


@pytest.fixture(scope="module")
def job(tmp_path_factory):
    folder = tmp_path_factory.mktemp("pytest")
    saved(folder, TESTS, "test_job.py")
    log = output(folder, sys.executable, "-m", "pytest", "-v", "-ra", "--junitxml=out/report.xml")
    saved(folder, log, "out/job.log")
    return folder


def test_each_failed_test_has_its_own_cause(job):
    assert by_test(triage(job / "out/job.log")["failures"]) == CATEGORIES


BOTH_PHASES = """
import pytest

@pytest.fixture
def handle():
    yield
    {teardown}

def test_step(handle):
    {call}
"""


@pytest.mark.parametrize("options", ["--tb=no", "--tb=no -v", "--tb=no -v -rN", "--tb=short"])
def test_a_failed_call_and_a_failed_teardown_do_not_excuse_each_other(tmp_path, options):
    def log(call="raise ValueError('shapes')", teardown="raise KeyError('handle')"):
        saved(tmp_path, BOTH_PHASES.format(call=call, teardown=teardown), "test_job.py")
        return output(tmp_path, sys.executable, "-B", "-m", "pytest", *options.split())

    both = log()
    bases = log(call="pass"), log(teardown="pass"), both
    assert [against(tmp_path, base, both)["excused"] for base in bases] == [False, False, True]


def test_junit_alone_names_the_same_tests(job):
    found = by_test(triage(job / "out/report.xml")["failures"])
    # pytest leaves what a subprocess printed out of its report.
    assert found == CATEGORIES | {"test_subprocess": "test_failure"}


def test_junit_beside_its_log_adds_no_copies(job):
    found = triage(job / "out")["failures"]
    assert len(found) == len(CATEGORIES)
    assert by_test(found) == CATEGORIES


def test_unittest(job, tmp_path):
    [failure] = failures(tmp_path, output(job, sys.executable, "-m", "unittest", "test_job"))
    assert failure["tests"] == ["test_job.Sums.test_close"]
    assert failure["category"] == "precision_mismatch"


def test_an_exception_that_python_ignored_is_no_failure(tmp_path):
    script = "class Loader:\n  def __del__(self): raise OSError('gone')\nLoader()"
    log = output(tmp_path, sys.executable, "-c", script)
    assert b"OSError: gone" in log
    assert failures(tmp_path, log) == []


def test_a_merge_conflict_names_its_files(tmp_path):
    git = f"{need('git')} -c user.name=dev -c user.email=dev@example.com"
    script = (
        f"{git} init -q -b main; echo 1 | tee a.py b.py; {git} add .; {git} commit -qm start;"
        f"{git} branch topic; echo 2 | tee a.py b.py; {git} commit -qam two;"
        f"{git} switch -q topic; echo 3 | tee a.py b.py; {git} commit -qam three; {git} merge main"
    )
    [failure] = failures(tmp_path, output(tmp_path, "sh", "-c", script))
    assert (failure["category"], failure["files"]) == ("merge_conflict", ["a.py", "b.py"])


def test_each_complaint_of_a_compiler_counts(tmp_path):
    saved(tmp_path, "int f(void) { return a; }\nint g(void) { return b; }\n", "sum.c")
    found = failures(tmp_path, output(tmp_path, need("cc"), "-c", "sum.c"))
    assert [(f["category"], f["files"]) for f in found] == [("build_error", ["sum.c"])] * 2
    assert found[0]["cause"] == found[1]["cause"]
    assert found[0]["signature"] != found[1]["signature"]


@pytest.mark.parametrize(
    "command",
    [
        "ruff check --select F401 --output-format full",
        "ruff check --select F401 --output-format concise",
        "ruff format --check",
        "mypy --cache-dir /dev/null --explicit-package-bases old new",
    ],
)
def test_one_complaint_about_two_files_is_two_failures(tmp_path, command):
    for folder in ("old", "new"):
        saved(tmp_path, "import os\nx: int = 'a'\n", f"{folder}/utils.py")
    log = saved(tmp_path, output(tmp_path, sys.executable, "-m", *command.split()))
    found = diagnose(log, failed=True).failures
    assert sorted(failure.files for failure in found) == [("new/utils.py",), ("old/utils.py",)]
    assert tuple(map(signed, found)) == found
