"""What people change, and the faults that come with it."""

from dataclasses import dataclass, replace
from itertools import count

from benchmarks.simulation import assumptions
from benchmarks.simulation.project import CASES, IN_A_TEST, MODULES, Error, Fault
from benchmarks.simulation.shapes import ADDED_TESTS


@dataclass(frozen=True)
class Change:
    kind: str
    files: dict[str, str]
    fault: Fault | None = None


class Changes:
    """A fault lives in a module's text, so any commit or merge has those of its own files."""

    def __init__(self, shape, random):
        self.shape, self.random = shape, random
        self.flakes = [replace(self._fault(), rate=rate) for rate in assumptions.FLAKE_RATES]
        self._faults, self._numbers = {}, count(1)

    def faults_in(self, files):
        """Oldest first."""
        texts = set(files.values())
        return [*self.flakes, *(fault for text, fault in self._faults.items() if text in texts)]

    def breakage(self, busy):
        fault = self._fault()
        if self.random.random() < assumptions.BREAKAGE_STOPS_THE_TESTS:
            fault = replace(fault, error=Error.IMPORT)
        return self.edit("breakage", fault, busy)

    def mend(self, breakage):
        return dict.fromkeys(breakage.files, f"revision = {next(self._numbers)}\n")

    def bring_back(self, breakage):
        return replace(breakage, kind="reverted and back")

    def propose(self, broken, busy):
        """`broken` is main's fault, if it has one. To avoid conflicts, `busy` paths are left."""
        [kind] = self.random.choices(list(assumptions.KINDS), list(assumptions.KINDS.values()))
        if kind == "docs only":
            return Change(kind, {f"docs/page_{next(self._numbers)}.md": "# A page\n"})
        if kind == "innocent":
            return self.edit(kind, None, busy)
        if broken and self.random.random() < assumptions.REGRESSION_MEETS_THE_BREAKAGE:
            return self.edit(*self._meet(broken), busy)
        fault = self._fault()
        if kind == "in a flaky test":
            fault = replace(self.random.choice(self.flakes), error=fault.error, rate=1.0)
        if kind == "like infra":
            fault = replace(fault, error=self.random.choice((Error.NETWORK, Error.DISK_FULL)))
        return self.edit(kind, fault, busy)

    def defuse(self, change):
        """From now on its fault strikes nowhere, as if it had been the machines'."""
        for text in change.files.values():
            self._faults.pop(text.encode(), None)

    def _meet(self, broken):
        settings = tuple(self.shape.settings(broken.case.suite))
        if len(broken.settings) < len(settings) and self.random.random() < 0.5:
            return "spreads main's failure", replace(broken, settings=settings)
        others = [case for case in CASES if case.suite == broken.case.suite and case != broken.case]
        return "behind a broken main", self._fault(others)

    def _fault(self, cases=CASES):
        """Any test with any error, so it can coincide with a flake or with what broke main."""
        case = self.random.choice(cases)
        settings = self.shape.settings(case.suite)
        struck = min(self.random.choice(assumptions.SETTINGS_STRUCK), len(settings))
        where = tuple(sorted(self.random.sample(settings, struck)))
        return Fault(case, self.random.choice(IN_A_TEST), where)

    def edit(self, kind, fault, busy):
        number = next(self._numbers)
        free = [module for module in MODULES if module not in busy]
        text = f"revision = {number}\n"
        files = {free[number % len(free)]: text}
        if fault:
            self._faults[text.encode()] = fault
        if self.random.random() < assumptions.ADDS_A_TEST_FILE:
            files[f"{ADDED_TESTS}test_{number}.py"] = "def test_it():\n    pass\n"
        return Change(kind, files, fault)
