"""A seeded simulation of pull requests, judged by the real verdict and retry code.

    python benchmarks/simulation.py [--seeds N] [--pulls N]

The rates below are assumptions, not measurements. Logs are not simulated: each planted fault
arrives as a failure with its signature, unless the log is lost.
"""

import argparse
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from datetime import UTC, datetime, timedelta
from itertools import count
from random import Random

from drci.model import (
    Answer,
    Category,
    Commit,
    Failure,
    Finding,
    Gap,
    Job,
    Provider,
    Pull,
    Reason,
    Remedy,
    Status,
    Verdict,
)
from drci.verdict import Evidence, awaiting_base, conclude, judge, newest
from drci_rerun import Budget, FailedJob, Judged, Retry, plan_retries

SUITES = [[f"suite{suite} cell{cell}" for cell in range(4)] for suite in range(3)]
CELLS = [cell for suite in SUITES for cell in suite]
TESTS_PER_SUITE = 40
ERRORS = (Category.TEST_FAILURE, Category.PRECISION_MISMATCH, Category.COLLECTIVE_TIMEOUT)
FLAKE_RATES = (0.01, 0.01, 0.02, 0.03, 0.05, 0.10)
NEW_FLAKE_RATES = (0.1, 0.3, 0.5)
HOSTS = 40
BAD_HOST_FAILS = 0.5
HOST_TURNS_BAD, HOST_IS_REPAIRED = 0.0004, 0.02
NETWORK_FAILS = 0.005
LOG_IS_LOST = 0.02
MAIN_BREAKS, MAIN_IS_MENDED, MENDED_BY_REVERT = 0.03, 0.15, 0.5
MAIN_RUN_IS_CANCELLED = 0.2
MAIN_FAILURE_IS_RERUN = 0.3
COMMITS_BEHIND = (0, 0, 0, 1, 2, 5)
WARM_UP_COMMITS = 100
RECENT = timedelta(days=14)
KINDS = {"innocent": 60, "new flake": 10, "plain": 18, "in a flaky test": 6, "like infra": 6}


def failure(category: Category, signature: str) -> Failure:
    early = category in (Category.INFRA, Category.HARDWARE)
    return Failure(category, signature, signature, cause=signature, stopped_tests=early)


NETWORK = failure(Category.INFRA, "connection reset")
BAD_GPU = failure(Category.HARDWARE, "GPU has fallen off the bus")
DISK_FULL = failure(Category.INFRA, "no space left on device")


@dataclass(frozen=True)
class Fault:
    test: str
    failure: Failure
    cells: tuple[str, ...]
    rate: float = 1.0


class World:
    """A main branch, its flaky tests and a pool of hosts."""

    def __init__(self, seed: int) -> None:
        self.random = Random(seed)
        self.now = datetime(2026, 1, 1, tzinfo=UTC)
        self.numbers = count(1)
        self.flakes = [replace(self.new_fault(), rate=rate) for rate in FLAKE_RATES]
        self.bad_hosts: set[int] = set()
        self.commits: list[Commit] = []
        self.faults_at: dict[str, list[Fault]] = {}
        self.broken: tuple[Commit, Fault] | None = None
        self.reverted: Fault | None = None
        self.on_main: dict[tuple[str, str], list[Job]] = defaultdict(list)
        self.by_code: dict[tuple[str, str], list[Job]] = defaultdict(list)
        self.by_signature: dict[str, list[Job]] = defaultdict(list)

    def chance(self, rate: float) -> bool:
        return self.random.random() < rate

    def new_fault(self, like: Fault | None = None) -> Fault:
        """Any test with any error, so it can coincide with a flake or with what broke main."""
        suite = self.random.choice(SUITES)
        test = f"{suite[0].split()[0]} test{self.random.randrange(TESTS_PER_SUITE)}"
        cells = tuple(self.random.sample(suite, self.random.choice((1, 2, 4))))
        if like:
            test, cells = like.test, like.cells
        error = self.random.choice(ERRORS)
        return Fault(test, failure(error, f"{test} {error}"), cells)

    def land_commit(self) -> None:
        self.now += timedelta(hours=1)
        for host in range(HOSTS):
            if self.chance(HOST_IS_REPAIRED if host in self.bad_hosts else HOST_TURNS_BAD):
                self.bad_hosts ^= {host}
        number = next(self.numbers)
        commit = Commit(f"{number:08x}", pull=number)
        if self.broken and self.chance(MAIN_IS_MENDED):
            if self.chance(MENDED_BY_REVERT):
                commit = replace(commit, reverts=(self.broken[0].sha,))
                self.reverted = self.broken[1]
            self.broken = None
        elif not self.broken and self.chance(MAIN_BREAKS):
            self.broken = commit, self.new_fault()
        self.commits.append(commit)
        self.faults_at[commit.sha] = [self.broken[1]] if self.broken else []
        if not self.chance(MAIN_RUN_IS_CANCELLED):
            for cell in CELLS:
                job = self.run_on_main(cell, commit.sha)
                if job.status is Status.FAILED and self.chance(MAIN_FAILURE_IS_RERUN):
                    self.run_on_main(cell, commit.sha)

    def run_on_main(self, cell: str, sha: str) -> Job:
        job = self.run(cell, sha, self.faults_at[sha], branch="main")
        self.on_main[cell, sha].append(job)
        return job

    def run(
        self,
        cell: str,
        sha: str,
        faults: Sequence[Fault],
        branch: str | None = None,
        pull: int | None = None,
    ) -> Job:
        self.now += timedelta(seconds=1)
        failures = self.failures(cell, faults)
        lost = bool(failures) and self.chance(LOG_IS_LOST)
        job = Job(
            key=str(next(self.numbers)),
            name=cell,
            provider=Provider.CELL,
            status=Status.FAILED if failures else Status.PASSED,
            sha=sha,
            code=sha,
            branch=branch,
            pull=pull,
            started_at=self.now,
            failures=() if lost else failures,
            gap=Gap.NO_LOG if lost else None,
        )
        self.by_code[cell, sha].append(job)
        for seen in job.failures:
            self.by_signature[seen.signature].append(job)
        return job

    def failures(self, cell: str, faults: Sequence[Fault]) -> tuple[Failure, ...]:
        host = self.random.randrange(HOSTS)
        if host in self.bad_hosts and self.chance(BAD_HOST_FAILS):
            return (BAD_GPU if host % 2 else DISK_FULL,)
        if self.chance(NETWORK_FAILS):
            return (NETWORK,)
        # A test stops at its first error, so an older fault can mask the pull request's.
        by_test: dict[str, Failure] = {}
        for fault in (*self.flakes, *faults):
            if cell in fault.cells and self.chance(fault.rate):
                by_test.setdefault(fault.test, fault.failure)
        early = [seen for seen in by_test.values() if seen.stopped_tests]
        return tuple(early[:1] or by_test.values())

    def evidence(self, jobs: Sequence[Job], base: int) -> Evidence:
        failed = [job for job in jobs if job.status is Status.FAILED]
        names = sorted({job.name for job in failed})
        ancestry = self.commits[: base + 1][:-101:-1]

        def results(commits: Iterable[Commit]) -> list[Job]:
            return [job for c in commits for name in names for job in self.on_main[name, c.sha]]

        sightings = [
            execution
            for signature in sorted({seen.signature for job in failed for seen in job.failures})
            for job in self.by_signature[signature]
            if job.started_at and job.started_at > self.now - RECENT
            for execution in self.by_code[job.name, job.code]
        ]
        return Evidence(
            tested_base={job.key: ancestry[0].sha for job in jobs},
            ancestry={ancestry[0].sha: ancestry},
            base_branch="main",
            base_jobs=results(ancestry),
            newest_base_jobs=results(self.commits[base + 1 :]),
            sightings=sightings,
        )


class Trial:
    """One pull request, from its first run to one rerun of each job at most."""

    def __init__(self, world: World) -> None:
        self.world = world
        number = next(world.numbers)
        self.pull = Pull(number, "", "contributor", "", f"head{number}", f"topic{number}", "main")
        behind = 0 if world.reverted else world.random.choice(COMMITS_BEHIND)
        self.base = len(world.commits) - 1 - behind
        self.base_sha = world.commits[self.base].sha
        self.kind, self.fault = self.plant()
        self.jobs: list[Job] = []
        self.findings: Sequence[Finding] = ()
        self.answer = Answer.RUNNING

    def plant(self) -> tuple[str, Fault | None]:
        world = self.world
        if world.reverted:
            fault, world.reverted = world.reverted, None
            return "reverted and back", fault
        [kind] = world.random.choices(list(KINDS), list(KINDS.values()))
        fault = world.new_fault(
            world.random.choice(world.flakes) if kind == "in a flaky test" else None
        )
        if kind == "like infra":
            fault = replace(fault, failure=world.random.choice((NETWORK, DISK_FULL)))
        if kind == "new flake":
            fault = replace(fault, rate=world.random.choice(NEW_FLAKE_RATES))
        return kind, None if kind == "innocent" else fault

    def run(self, cells: Sequence[str]) -> None:
        if not cells:
            return
        world, pull = self.world, self.pull
        faults = [*world.faults_at[self.base_sha], *filter(None, [self.fault])]
        self.jobs += [world.run(cell, pull.head_sha, faults, pull=pull.number) for cell in cells]
        self.findings = self.judged()
        awaiting = dict.fromkeys(job.name for _, job in awaiting_base(self.findings))
        if untried := [name for name in awaiting if not world.on_main[name, self.base_sha]]:
            for name in untried:
                world.run_on_main(name, self.base_sha)
            self.findings = self.judged()
        self.answer = conclude(self.jobs, self.findings, running=False).answer

    def judged(self) -> Sequence[Finding]:
        evidence = self.world.evidence(self.jobs, self.base)
        return judge(self.pull, self.jobs, evidence, self.world.now)

    def failed(self) -> list[Job]:
        return [job for job in newest(self.jobs) if job.status is Status.FAILED]

    def findings_of(self, job: Job) -> list[Finding]:
        return [found for found in self.findings if any(j.name == job.name for j in found.jobs)]

    def retried_by_policy(self) -> list[str]:
        failed = [
            FailedJob(
                job.name,
                tuple(
                    Judged(f.verdict, f.failure.category, f.excused) for f in self.findings_of(job)
                ),
            )
            for job in self.failed()
        ]
        plan = plan_retries(failed, Budget(240, 2400), self.world.now)
        return [name for name, retry in plan.items() if retry is Retry.START]

    def rerun_by_author(self, retried: Sequence[str]) -> list[str]:
        """Authors press every rerun link that is offered, whether they are at fault or not."""
        return [
            job.name
            for job in self.failed()
            if job.name not in retried
            and any(not f.excused and f.remedy is Remedy.SAME_COMMIT for f in self.findings_of(job))
        ]

    @property
    def cleared(self) -> bool:
        return self.answer in (Answer.CLEAR, Answer.UNRELATED)


@dataclass
class Share:
    part: int = 0
    whole: int = 0

    def count(self, happened: bool) -> None:
        self.part += happened
        self.whole += 1

    @property
    def rate(self) -> float:
        return self.part / self.whole


def simulate(seed: int, pulls: int = 1000) -> dict[str, Share]:
    world = World(seed)
    shares: dict[str, Share] = defaultdict(Share)
    for _ in range(WARM_UP_COMMITS):
        world.land_commit()
    world.reverted = None
    for _ in range(pulls):
        world.land_commit()
        score(Trial(world), shares)
    return dict(shares)


def score(trial: Trial, shares: dict[str, Share]) -> None:
    trial.run(CELLS)
    was_red, cleared_at_once = bool(trial.failed()), trial.cleared
    retried = trial.retried_by_policy()
    trial.run(retried)
    cleared_unasked = trial.cleared
    trial.run(trial.rerun_by_author(retried))
    if trial.fault is None:
        shares["innocent: cleared by the automatic retry alone"].count(cleared_unasked)
        shares["innocent: cleared after one rerun"].count(trial.cleared)
        shares["innocent: still blamed after one rerun"].count(trial.answer is Answer.BLOCKED)
        if was_red:
            shares["innocent and red at first: cleared after one rerun"].count(trial.cleared)
    elif trial.kind == "new flake":
        signature = trial.fault.failure.signature
        showed = any(seen.signature == signature for job in trial.jobs for seen in job.failures)
        warned = any(signature in found.signatures and warns(found) for found in trial.findings)
        shares["new flakes: warned of"].count(warned)
        if showed:
            shares["new flakes that showed in a run: warned of"].count(warned)
    else:
        # A moment of green is enough for a merge bot.
        excused = cleared_at_once or cleared_unasked or trial.cleared
        shares["regressions: excused"].count(excused)
        shares[f"regressions, {trial.kind}: excused"].count(excused)
        if trial.world.faults_at[trial.base_sha]:
            shares["regressions, while main is broken: excused"].count(excused)


def warns(finding: Finding) -> bool:
    return finding.verdict is Verdict.NEW or finding.reason is Reason.PASSED_ON_SAME_CODE_ONLY_HERE


def main() -> None:
    parser = argparse.ArgumentParser(description="Simulate pull requests; sum over the seeds.")
    parser.add_argument("--seeds", type=int, default=1)
    parser.add_argument("--pulls", type=int, default=1000)
    options = parser.parse_args()
    runs = [simulate(seed, options.pulls) for seed in range(options.seeds)]
    parts: Counter[str] = Counter()
    rates: dict[str, list[float]] = defaultdict(list)
    wholes: Counter[str] = Counter()
    for name, share in (item for run in runs for item in run.items()):
        parts[name] += share.part
        wholes[name] += share.whole
        rates[name].append(share.rate)
    for name in sorted(wholes):
        total = f"{parts[name]:>6} of {wholes[name]:<6} {parts[name] / wholes[name]:7.2%}"
        print(f"{name:<52}{total}   by seed: {min(rates[name]):.2%} to {max(rates[name]):.2%}")


if __name__ == "__main__":
    main()
