"""Five repositories: their workflow files, and what each of their jobs runs."""

from dataclasses import dataclass

from benchmarks.simulation.project import CASES

GATE = "all-green"
ADDED_TESTS = "tests/added/"

ON_PULLS = """\
  pull_request:
    paths-ignore: ["docs/**"]
"""
ON_MAIN = """\
  push:
    branches: [main]
    paths-ignore: ["docs/**"]
"""
IN_THE_QUEUE = "  merge_group:\n"
AT_NIGHT = """\
  schedule:
    - cron: "0 2 * * *"
"""

LINT = """\
  lint:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
      - run: pip install ruff && ruff check
"""
UNIT = """\
  unit:
    runs-on: ubuntu-latest
    strategy:
      fail-fast: false
      matrix:
        python: ["3.12", "3.13"]
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: ${{ matrix.python }}
      - run: pip install -e . && pytest tests/unit
"""
UNIT_FAILING_FAST = UNIT.replace("      fail-fast: false\n", "").replace('["', '["3.11", "')
GPU = """\
  gpu:
    runs-on: [self-hosted, gpu, "${{ matrix.card }}"]
    strategy:
      fail-fast: false
      matrix:
        card: [a100, h100]
    steps:
      - uses: actions/checkout@v4
      - run: nvidia-smi -L && pip install -e . && pytest tests/gpu
"""
GPU_AND_GATE = """\
  gpu:
    needs: lint
    runs-on: [self-hosted, gpu]
    steps:
      - uses: actions/checkout@v4
      - run: nvidia-smi -L && pip install -e . && pytest tests/gpu
  all-green:
    if: always()
    needs: [lint, unit, gpu]
    runs-on: ubuntu-latest
    steps:
      - uses: re-actors/alls-green@release/v1
        with:
          jobs: ${{ toJSON(needs) }}
"""
SHARDS = """\
  test:
    runs-on: [self-hosted, gpu, "${{ matrix.card }}"]
    strategy:
      fail-fast: false
      matrix:
        card: [a100, h100]
        shard: [1, 2]
    steps:
      - uses: actions/checkout@v4
      - run: nvidia-smi -L && pip install -e . && pytest --splits 2 --group ${{ matrix.shard }}
"""


@dataclass(frozen=True)
class Work:
    """The tests of one job."""

    suites: tuple[str, ...]
    setting: str
    shard: int = 1
    shards: int = 1

    def cases(self, files):
        """Tests are dealt out in turn, so each one that is added moves the rest to other shards."""
        added = sum(path.startswith(ADDED_TESTS) for path in files)
        cases = [case for case in CASES if case.suite in self.suites]
        return [c for n, c in enumerate(cases, added) if n % self.shards == self.shard - 1]


@dataclass(frozen=True)
class Shape:
    workflows: dict[str, str]
    work: dict[str, Work]
    has_queue: bool = False

    def settings(self, suite):
        return sorted({work.setting for work in self.work.values() if suite in work.suites})


def _workflow(name, events, jobs):
    return {f".github/workflows/{name.lower()}.yml": f"name: {name}\non:\n{events}jobs:\n{jobs}"}


def _matrix(suite, *settings):
    return {f"{suite} ({setting})": Work((suite,), setting) for setting in settings}


_TWO_BY_TWO = _matrix("unit", "3.12", "3.13") | _matrix("gpu", "a100", "h100")
SHAPES = {
    "plain": Shape(_workflow("CI", ON_MAIN + ON_PULLS, LINT + UNIT + GPU), _TWO_BY_TWO),
    "gate": Shape(
        _workflow("CI", ON_MAIN + ON_PULLS, LINT + UNIT_FAILING_FAST + GPU_AND_GATE),
        _matrix("unit", "3.11", "3.12", "3.13") | {"gpu": Work(("gpu",), "a100")},
    ),
    "sharded": Shape(
        _workflow("CI", ON_MAIN + ON_PULLS, LINT + SHARDS),
        {
            f"test ({card}, {shard})": Work(("unit", "gpu"), card, shard, 2)
            for card in ("a100", "h100")
            for shard in (1, 2)
        },
    ),
    "queue": Shape(
        _workflow("CI", ON_PULLS + IN_THE_QUEUE, LINT + UNIT + GPU), _TWO_BY_TWO, has_queue=True
    ),
    "nightly": Shape(
        _workflow("CI", ON_MAIN + ON_PULLS, LINT + UNIT)
        | _workflow("GPU", ON_PULLS + AT_NIGHT, GPU),
        _TWO_BY_TWO,
    ),
}
