"""What a log says it checked out, installed and ran."""

import io
import os
import shutil
import subprocess
import sys
import time

import pytest
from pydantic import TypeAdapter

from drci.logs.junit import read_junit
from drci.logs.skim import MAX_PACKAGES, NoTests, Skim, seen_to_pass, skim

OLD, NEW, OTHER = "0a" * 20, "1b" * 20, "2c" * 20
SUITE = """
import unittest

class Case(unittest.TestCase):
    def test_good(self): pass
    def test_told(self): "Has a docstring."
    def test_bad(self): self.fail()
    @unittest.skip("no GPU")
    def test_skipped(self): pass
"""


@pytest.fixture
def logged(tmp_path):
    def as_actions_stores(text):
        lines = (f"2026-05-07T12:01:44.7535954Z {line}\r\n" for line in text.splitlines())
        (log := tmp_path / "job.log").write_bytes(("\ufeff" + "".join(lines)).encode())
        return log

    return as_actions_stores


def output(folder, *command):
    env = {**os.environ, "PYTEST_ADDOPTS": ""}
    return subprocess.run(
        command, cwd=folder, env=env, text=True, stdout=subprocess.PIPE, stderr=subprocess.STDOUT
    ).stdout


def test_each_checkout_gives_one_commit(logged):
    log = logged(f"""\
##[group]Run actions/checkout@v4
Syncing repository: acme/lib
[command]/usr/bin/git reset --hard HEAD
HEAD is now at {OLD[:7]} The last job on this runner
[command]/usr/bin/git checkout --progress --force refs/remotes/pull/1/merge
HEAD is now at {NEW[:7]} Merge
[command]/usr/bin/git submodule foreach git reset --hard
HEAD is now at {OLD[:7]} A submodule
[command]/usr/bin/git log -1 --format=%H
{NEW}
##[group]Run git checkout v1
HEAD is now at {OLD[:7]} A script's own business
##[group]Run actions/checkout@v2
[command]"C:\\Program Files\\Git\\cmd\\git.exe" log -1 --format='%H'
'{OTHER}'
##[group]Run actions/checkout@v4
[command]/usr/bin/git reset --hard HEAD
HEAD is now at {OLD[:7]} And then the fetch failed
##[group]Run actions/checkout@v4
##[endgroup]
HEAD is now at {NEW[:7]} Only the short one
""")
    assert skim(log).checkouts == (NEW, OTHER, NEW[:7])


def test_the_last_version_of_each_package_is_kept(logged):
    log = logged(f"""\
Requirement already satisfied: idna<4,>=2.5 in /opt/lib (from requests->vision==0.17) (3.4)
Requirement already satisfied: torch in /opt/lib (2.8.0)
Requirement already satisfied: old in /opt/lib (from 2to3)
\x1b[0mSuccessfully installed Typing_Extensions-4.1 nvidia-nccl-cu12-2.27.3 torch-2.9.0+cu128
 \x1b[32m+\x1b[39m \x1b[1mzope.event\x1b[0m==5.0
 + lib==0.1.dev0 (from file:///home/runner/lib)
 - gone==1.0
+ traced==1
Successfully installed <b>-1.0
Successfully installed ghp_{"a" * 36}-1.0
""")
    assert dict(skim(log).packages) == {
        "idna": "3.4",
        "lib": "0.1.dev0",
        "nvidia-nccl-cu12": "2.27.3",
        "torch": "2.9.0+cu128",
        "typing-extensions": "4.1",
        "zope-event": "5.0",
    }


def test_packages_are_bounded(logged):
    log = logged("Successfully installed " + " ".join(f"p{n}-1.0" for n in range(5000)))
    assert len(skim(log).packages) == MAX_PACKAGES


@pytest.mark.parametrize(
    ("text", "why"),
    [
        ("[rank0]: \x1b[33m==== 40 skipped in 0.1s ====", NoTests.ALL_SKIPPED),
        ("==== no tests ran in 0.01s ====", NoTests.NONE_FOUND),
        ("40 skipped in 0.1s\n1 passed in 0.1s", None),
        ("[  PASSED  ] 0 tests.\n[  FAILED  ] 1 test, listed below:", None),
        ("All checks passed!", None),
    ],
)
def test_whether_any_test_ran(logged, text, why):
    found = skim(logged(text))
    assert found.no_tests is why
    assert TypeAdapter(Skim).validate_json(TypeAdapter(Skim).dump_json(found)) == found


@pytest.mark.parametrize(
    "data",
    [
        b"",
        bytes(range(256)) * 4000,
        b"\n" * 2**21,
        b"a::b[" * 2**19,
        b"Requirement already satisfied: a" + b" (1" * 2**18 + b")\n",
        b"Ran " + b"1" * 2**19 + b" tests in ",
    ],
    ids=range(6),
)
def test_noise_says_nothing_and_is_read_quickly(tmp_path, data):
    (log := tmp_path / "job.log").write_bytes(data)
    began = time.process_time()
    assert skim(log).checkouts == seen_to_pass(["a::b"], log, []) == ()
    assert skim(log).no_tests is None
    assert time.process_time() - began < 5


@pytest.mark.parametrize("options", ["-v --color=yes", "-q -rA", "-v -n1"])
def test_passes_of_pytest(tmp_path, logged, options):
    (tmp_path / "test_a.py").write_text(SUITE)
    log = logged(output(tmp_path, sys.executable, "-m", "pytest", *options.split()))
    tests = [f"test_a.py::Case::test_{name}" for name in ("good", "bad", "skipped", "absent")]
    tests += ["test_b.py::Case::test_good", "test_a.Case.test_told"]
    assert seen_to_pass(tests, log, []) == (tests[0], tests[-1])


def test_passes_of_unittest(tmp_path, logged):
    (tmp_path / "test_a.py").write_text(SUITE)
    log = logged(output(tmp_path, sys.executable, "-m", "unittest", "-v"))
    tests = [f"test_a.Case.test_{name}" for name in ("good", "told", "bad", "skipped")]
    assert seen_to_pass(tests, log, []) == tuple(tests[:2])


@pytest.mark.skipif(not shutil.which("ctest"), reason="needs CMake")
def test_passes_of_ctest(tmp_path, logged):
    (tmp_path / "CTestTestfile.cmake").write_text("add_test(good true)\nadd_test(bad false)\n")
    assert seen_to_pass(["good", "bad"], logged(output(tmp_path, "ctest")), []) == ("good",)


def test_passes_of_googletest_and_in_reports(logged):
    log = logged("1: [       OK ] Fp8/Gemm.Sum/0 (5 ms)\n[  SKIPPED ] Gemm.Big (0 ms)")
    report = b"""<testsuite><testcase classname="tests.test_a" name="test_b[0.5]"/>
        <testcase classname="tests.test_a" name="test_c"><skipped/></testcase></testsuite>"""
    tests = ["Fp8/Gemm.Sum/0", "tests/test_a.py::test_b[0.5]", "Gemm.Big", "test_a.py::test_c"]
    assert seen_to_pass(tests, log, [read_junit(io.BytesIO(report))]) == tuple(tests[:2])
    assert seen_to_pass(tests, None, []) == ()
