"""The built-in suites and their command line."""

import json
import os
import re
import subprocess
import sys
from importlib.resources import files

import pytest
import torch

from drci.config import parse_config
from drci.matrix.cells import select
from drci_kernels.suite import DTYPES

SUITES = parse_config((files("drci_kernels") / "suites.toml").read_bytes()).suites


def python(*arguments, **options):
    return subprocess.run([sys.executable, *arguments], capture_output=True, text=True, **options)


def test_l0_has_every_kernel_and_l1_every_dtype_on_1_2_and_4_ranks():
    assert {name for name, suite in SUITES.items() if suite.level == 0} == set(DTYPES)
    for kernel, dtypes in DTYPES.items():
        suite = SUITES[f"{kernel}-thorough"]
        assert (suite.level, suite.matrix) == (1, {"dtype": dtypes, "ranks": ("1", "2", "4")})
        assert select(SUITES, [kernel, "L1"]) == select(SUITES, [f"{kernel}-thorough"])
    assert all("pytorch" in suite.tags and suite.cpu_fallback for suite in SUITES.values())


def test_the_package_can_be_imported_without_loading_torch():
    assert (
        python("-c", "import sys, drci_kernels; print('torch' in sys.modules)").stdout == "False\n"
    )


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("gemm", "invalid choice: 'gemm'"),
        ("fp8 --dtype fp16", "fp8 has no dtype 'fp16'; use e4m3 or e5m2"),
        ("fp8 --ranks 0", "'0' is not a whole number of at least 1"),
        ("distance --only nothing", "the tests are distance::test_same_shapes[fp16], "),
    ],
)
def test_bad_usage_is_explained(arguments, message):
    result = python("-m", "drci_kernels", *arguments.split())
    assert result.returncode == 2
    assert message in result.stderr.splitlines()[-1]


def test_a_missing_extra_is_named():
    without_packages = {"PYTHONPATH": str(files("drci_kernels").parent)}
    result = python("-S", "-m", "drci_kernels", "fp8", env={**os.environ, **without_packages})
    assert result.returncode == 2
    assert result.stderr == "No module named 'torch'; install drci with its `kernels` extra\n"


def assert_cells_pass(folder, words, count):
    result = python("-m", "drci", "run", "--format", "json", *words.split(), cwd=folder)
    cells = json.loads(result.stdout)["cells"]
    assert [cell for cell in cells if cell["status"] != "passed"] == []
    assert (result.returncode, len(cells)) == (0, count)


def test_powersgd_passes(tmp_path):
    """The other kernels' cells run among the regressions."""
    assert_cells_pass(tmp_path, "powersgd ranks=2", 1)


@pytest.mark.skipif(torch.cuda.is_available(), reason="torch can use this machine's GPUs")
def test_gpus_that_torch_cannot_use_are_not_reported_as_tested(tmp_path):
    given = {**os.environ, "CUDA_VISIBLE_DEVICES": "0"}
    result = python("-m", "drci", "run", "distance", cwd=tmp_path, env=given)
    assert result.returncode == 0
    assert result.stdout.splitlines()[0].endswith("gloo, ran on CPU")


@pytest.mark.slow
@pytest.mark.greedy
@pytest.mark.timeout(3600)
@pytest.mark.parametrize(("level", "count"), [("L0", 14), ("L1", 30)])
def test_the_whole_level_passes(tmp_path, level, count):
    assert_cells_pass(tmp_path, level, count)


SPAWN_EVERY_KERNEL = """
from drci_kernels.launcher import launch
from drci_kernels.suite import DTYPES
from drci_kernels.suite.case import collect
tests = [test for kernel, dtypes in DTYPES.items() for test in collect(kernel, dtypes[0], 0)]
assert launch(tests, ranks=2, start="spawn")
"""


@pytest.fixture(scope="module")
def spawned():
    """One launch for all kernels, as each of its three processes has to import torch."""
    return python("-c", SPAWN_EVERY_KERNEL)


@pytest.mark.slow
@pytest.mark.xdist_group("spawned")
@pytest.mark.parametrize("kernel", DTYPES)
def test_the_suite_passes_on_spawned_ranks(spawned, kernel):
    endings = re.findall(rf"^launcher: {kernel}::\S+ (passed|failed)$", spawned.stdout, re.M)
    assert (set(endings), spawned.returncode) == ({"passed"}, 0), spawned.stdout + spawned.stderr
