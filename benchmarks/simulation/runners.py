"""The machines, which play the jobs of a run from the code that it checked out."""

from collections import defaultdict
from random import Random

from benchmarks.simulation import assumptions, logs
from benchmarks.simulation.project import Error
from benchmarks.simulation.shapes import GATE

TEST_MINUTES, OTHER_MINUTES = 10, 1


class Runners:
    def __init__(self, shape, faults_in, random):
        self.shape, self.faults_in, self.random = shape, faults_in, random
        self.bad_hosts = set()
        self.tested = defaultdict(set)
        """By tree and setting, the cases for which a log shows a result."""

    def pass_an_hour(self):
        for host in range(assumptions.HOSTS):
            is_bad = host in self.bad_hosts
            rate = assumptions.HOST_IS_REPAIRED if is_bad else assumptions.HOST_TURNS_BAD
            if self.random.random() < rate:
                self.bad_hosts ^= {host}

    def play(self, run, seed):
        """Each job has luck of its own, so that one rerun more or less changes no other job."""
        seed = f"{seed} {run.name} {run.attempt}"
        order = Random(seed)
        while run.running:
            name = order.choice(run.running)
            if name == GATE:
                self._play_gate(run)
            else:
                self._play_job(run, name, Random(f"{seed} {name}"))

    def _play_gate(self, run):
        by_key = defaultdict(set)
        for name, job in run.jobs.items():
            if name != GATE:
                by_key[name.partition(" ")[0]].add(job.conclusion)
        worst_first = ["failure", "cancelled", "skipped", "success"]
        results = {key: min(seen, key=worst_first.index) for key, seen in by_key.items()}
        conclusion = "success" if set(results.values()) == {"success"} else "failure"
        self._finish(run, GATE, conclusion, logs.gate(results), OTHER_MINUTES)

    def _play_job(self, run, name, luck):
        work, host = self.shape.work.get(name), luck.randrange(assumptions.HOSTS)
        would_lose_log = self._loses_log(luck)
        tested = []
        if accident := self._accident(host, "gpu" in run.jobs[name].labels, luck):
            failed, log = True, logs.stopped_before_pytest(accident, luck)
        elif work:
            failed, log, tested = self._test(work, run.checkout.files, host, luck)
        else:
            failed, log = False, logs.LINT_PASSED
        if failed and would_lose_log:
            log = None
        elif tested:
            self.tested[run.checkout.tree, work.setting].update(tested)
        minutes = TEST_MINUTES if tested else OTHER_MINUTES
        conclusion = "failure" if failed else "success"
        self._finish(run, name, conclusion, log, minutes, f"runner-{host}")

    def _finish(self, run, name, conclusion, log, minutes, runner=None):
        run.finish(name, conclusion, log, minutes=minutes, runner=runner)

    def _loses_log(self, luck):
        return luck.random() < assumptions.LOG_IS_LOST

    def _accident(self, host, has_gpu, luck):
        if host in self.bad_hosts and luck.random() < assumptions.BAD_HOST_FAILS:
            return Error.GPU_LOST if has_gpu and host % 2 else Error.DISK_FULL
        return Error.NETWORK if luck.random() < assumptions.NETWORK_FAILS else None

    def _test(self, work, files, host, luck):
        """Whether the job fails, its log, and the cases that it ran."""
        cases = work.cases(files)
        struck = [
            fault
            for fault in self.faults_in(files)
            if fault.case.suite in work.suites
            and work.setting in fault.settings
            and luck.random() < fault.rate
        ]
        if stops := [fault for fault in struck if fault.stops_the_tests]:
            if before_pytest := [fault for fault in stops if fault.error is not Error.IMPORT]:
                return True, logs.stopped_before_pytest(before_pytest[0].error, luck), []
            return True, logs.pytest_session(cases, {stops[0].case: Error.IMPORT}, host, luck), []
        # A test stops at its first error, so an older fault can mask the pull request's.
        errors = {fault.case: fault.error for fault in reversed(struck) if fault.case in cases}
        return bool(errors), logs.pytest_session(cases, errors, host, luck), cases
