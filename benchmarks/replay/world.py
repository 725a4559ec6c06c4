"""The simulation's repository, with forks, second pushes, and wrong calls planted among them."""

from dataclasses import replace
from datetime import timedelta
from itertools import cycle

from benchmarks.simulation.project import CASES, Error, Fault
from benchmarks.simulation.runners import Runners
from benchmarks.simulation.tally import Tally
from benchmarks.simulation.trial import Trial, is_green, json_of
from benchmarks.simulation.world import STEPS_PER_HOUR, World

FROM_A_FORK, IS_MENDED_BY_A_PUSH = 0.5, 0.5


class Machines(Runners):
    is_calm = False
    """No flake and no accident, so that a planted call is the one that was meant."""

    def _loses_log(self, luck):
        return super()._loses_log(luck) and not self.is_calm

    def _accident(self, host, has_gpu, luck):
        return None if self.is_calm else super()._accident(host, has_gpu, luck)

    def _finish(self, run, name, conclusion, log, minutes, runner=None):
        """A replay has only timestamps, so a job must end when the App hears that it has."""
        job, now = run.jobs[name], run.github.clock.second()
        job.started_at = max(job.started_at, now - timedelta(minutes=minutes))
        super()._finish(run, name, conclusion, log, minutes, runner)


class PlantedWorld(World):
    def __init__(self, github, drci, shape, seed):
        super().__init__(github, drci, shape, seed, Tally())
        self.runners = Machines(shape, self._faults_in, self.runners.random)
        self.said = {}
        """By pull request, the JSON of its check when it closed."""
        self.planted = set()
        """Each wrong call: the pull request, what drci claimed, and what refutes it."""
        # A nightly job has no result on each commit of main.
        suite = "unit" if len(shape.workflows) > 1 else "gpu"
        flaky = {fault.case for fault in self.changes.flakes}
        self._cases = cycle(c for c in CASES if c.suite == suite and c not in flaky)
        on_main = (self._excuse_hides_a_bug, self._innocent_is_blamed, self._excused_is_reverted)
        plants = () if shape.has_queue else (*on_main, self._blame_is_right)
        self._plants = cycle((*plants, self._green_is_reverted))

    def live(self, pulls, plant_every=10):
        self._run_on_main("push", "start")
        for hour in range(pulls):
            if hour % plant_every == plant_every - 1:
                self._plant()
                continue
            self._start_hour(hour)
            self._open_pull(hour)
            for _ in range(STEPS_PER_HOUR):
                self._take_a_step()
        self._wait_for_quiet()

    def _faults_in(self, files):
        faults = self.changes.faults_in(files)
        return [each for each in faults if each.rate == 1 or not self.runners.is_calm]

    def _is_forked(self):
        return self._chance(FROM_A_FORK)

    def _before_closing(self, pull):
        self.drci.wait(minutes=1)
        self.said[pull.number] = json_of(pull.check)

    def _decide(self, trial):
        pull, change = trial.pull, trial.change
        if not (change.fault and not is_green(pull.check) and self._chance(IS_MENDED_BY_A_PUSH)):
            super()._decide(trial)
            # GitHub's times are whole seconds, and could not tell what follows from what led to it.
            return self.drci.wait(seconds=2)
        mended = replace(change, kind="mended", files=self.changes.mend(change), fault=None)
        pull.push(mended.files)
        main_fault = self.broken and self.broken.change.fault
        again = Trial(pull, mended, self.repo.tip(), main_fault, pull.trigger())
        self._book(again.runs, f"mended {pull.number}")
        self.last_played[pull.head] = self.step
        return self.trials.append(again)

    def _play(self, run):
        if not self.runners.is_calm:
            return super()._play(run)
        return self.runners.play(run, self.bookings[run].seed)

    def _wait_for_quiet(self):
        while self.trials or self.queue or any(run.running for run in self.bookings):
            self._take_a_step()

    def _plant(self):
        self._wait_for_quiet()
        self.runners.is_calm = True
        if self.broken:
            self._mend_main()
        self._push({"trainer/version.py": f"step = {self.step}\n"})
        next(self._plants)()
        self.runners.is_calm = False

    def _excuse_hides_a_bug(self):
        """It has a bug of its own in a test that fails alike on main, which is mended meanwhile."""
        breakage = self._break_main()
        change = self.changes.edit("hidden", breakage.fault, breakage.files)
        pull = self._tested(change)
        self._push(self.changes.mend(breakage))
        self._merge(pull)
        self._push({"trainer/version.py": f"step = {self.step}\n"})
        self._push(self.changes.mend(change))
        self.planted.add((pull.number, "excuse", "broke_base"))

    def _excused_is_reverted(self):
        breakage = self._break_main()
        pull = self._tested(self.changes.edit("innocent", None, breakage.files))
        self._push(self.changes.mend(breakage))
        self._revert(self._merge(pull))
        self.planted.add((pull.number, "excuse", "reverted"))

    def _innocent_is_blamed(self):
        change = self.changes.edit("unlucky", self._fault(), ())
        pull = self._tested(change)
        self.changes.defuse(change)
        self._merge(pull)
        self.planted.add((pull.number, "blame", "base_passed"))

    def _blame_is_right(self):
        """Merged anyway, it breaks main and is reverted. That is no wrong call."""
        self._revert(self._merge(self._tested(self.changes.edit("plain", self._fault(), ()))))

    def _green_is_reverted(self):
        pull = self._tested(self.changes.edit("unwanted", None, ()))
        self._revert(self._merge(pull))
        self.planted.add((pull.number, "green", "reverted"))

    def _fault(self):
        case = next(self._cases)
        return Fault(case, Error.EXCEPTION, tuple(self.shape.settings(case.suite)))

    def _break_main(self):
        breakage = self.changes.edit("breakage", self._fault(), ())
        self._push(breakage.files)
        return breakage

    def _tested(self, change):
        pull = self.repo.open_pull(change.files, "ada", title=f"Change in step {self.step}")
        self._book(pull.trigger(), f"planted {pull.number}")
        self._wait_for_quiet()
        return pull

    def _push(self, files):
        self.repo.push("main", files, "Tidy up")
        self._test_main()

    def _merge(self, pull):
        self._before_closing(pull)
        sha = pull.merge()
        self._test_main()
        return sha

    def _revert(self, sha):
        self.repo.revert(sha)
        self._test_main()

    def _test_main(self):
        self._run_on_main("push", f"step {self.step}")
        self._take_a_step()
        self._wait_for_quiet()
