"""What real pytest prints for each error. It runs once, on tests whose names are placeholders."""

import os
import re
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from benchmarks.simulation.project import IN_A_TEST, Error

FILE, NAME, ROOT = "tests/test_FILE.py", "test_NAME", "/ROOT"
ABSOLUTE, RELATIVE, INDEX = "0.0066881179809570", "0.1946478635072708", "(14, 43)"
UNIMPORTABLE = "tests/test_unimportable.py"

# The messages of the mismatch and the timeout are torch's, which takes too long to import.
LIBRARY = f'''\
def fill_buckets(sizes):
    if len(set(sizes)) > 1:
        raise ValueError(f"buckets differ in size: {{sizes}}")


def assert_close(actual, expected):
    __tracebackhide__ = True
    raise AssertionError("""Tensor-likes are not close!

Mismatched elements: 4064 / 4096 (99.2%)
Greatest absolute difference: {ABSOLUTE} at index {INDEX} (up to 1e-05 allowed)
Greatest relative difference: {RELATIVE} at index {INDEX} (up to 1.3e-06 allowed)""")


def all_reduce(gradients):
    wait(gradients)


def wait(work):
    __tracebackhide__ = True
    raise RuntimeError(
        "[/pytorch/third_party/gloo/gloo/transport/tcp/unbound_buffer.cc:78] "
        "Timed out waiting 25000ms for recv operation to complete"
    )
'''
TESTS = f"""\
from trainer import all_reduce, assert_close, fill_buckets


def {NAME}_exception():
    sizes = [128, 64]
    fill_buckets(sizes)


def {NAME}_mismatch():
    actual, expected = [0.51, 0.25], [0.5, 0.25]
    assert_close(actual, expected)


def {NAME}_timeout():
    gradients = [0.5, 0.25]
    all_reduce(gradients)
"""
FILES = {
    "pytest.ini": "[pytest]\n",
    "trainer/__init__.py": LIBRARY,
    FILE: TESTS,
    UNIMPORTABLE: "from trainer import fused_step\n",
}


@dataclass(frozen=True)
class Report:
    details: str
    summary: str


@dataclass(frozen=True)
class Recording:
    platform: str
    reports: dict[Error, Report]


def _run_pytest():
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name).resolve()
        for path, text in FILES.items():
            (folder / path).parent.mkdir(exist_ok=True)
            (folder / path).write_text(text)
        command = [sys.executable, "-m", "pytest", "--continue-on-collection-errors", "--color=no"]
        environment = {
            k: v for k, v in os.environ.items() if not k.startswith(("PYTEST", "PYTHON"))
        }
        environment |= {"CI": "true", "COLUMNS": "80", "PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"}
        done = subprocess.run(command, cwd=folder, env=environment, capture_output=True, text=True)
    return done.stdout.replace(str(folder), ROOT)


def _report(output, title, summary):
    details = re.search(rf"^_+ {title} _+\n(.*?)\n(?=_{{3}}|={{3}})", output, re.M | re.S)
    line = re.search(rf"^{summary}.*?(?=\n(?:FAILED|ERROR|={{3}}))", output, re.M | re.S)
    if not (details and line):
        raise RuntimeError(f"pytest did not report {title}:\n{output}")
    texts = (match.replace(UNIMPORTABLE, FILE) for match in (details[1], line[0]))
    return Report(*(re.sub(rf"{NAME}_\w+", NAME, text) for text in texts))


@cache
def recording():
    output = _run_pytest()
    names = {error: f"{NAME}_{error.value}" for error in IN_A_TEST}
    reports = {e: _report(output, name, f"FAILED {FILE}::{name}") for e, name in names.items()}
    reports[Error.IMPORT] = _report(output, f"ERROR collecting {UNIMPORTABLE}", "ERROR tests/")
    return Recording(re.search(r"^platform .*", output, re.M)[0], reports)
