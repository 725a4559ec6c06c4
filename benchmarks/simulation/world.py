"""A repository in which time passes: main breaks and is mended, and pull requests come and go."""

from collections import namedtuple
from datetime import timedelta
from random import Random

from benchmarks.simulation import assumptions
from benchmarks.simulation.changes import Changes
from benchmarks.simulation.project import MODULES
from benchmarks.simulation.runners import Runners
from benchmarks.simulation.trial import GREEN, Trial, is_complete, is_green

STEP = timedelta(minutes=15)
STEPS_PER_HOUR = timedelta(hours=1) // STEP
PATIENCE = assumptions.PATIENCE_HOURS * STEPS_PER_HOUR

Breakage = namedtuple("Breakage", "sha change")
Booking = namedtuple("Booking", "seed step")


class World:
    def __init__(self, github, drci, shape, seed, tally):
        self.github, self.drci, self.shape, self.seed, self.tally = github, drci, shape, seed, tally
        self.random = Random(f"{seed} people")
        self.changes = Changes(shape, Random(f"{seed} changes"))
        self.runners = Runners(shape, self.changes.faults_in, Random(f"{seed} hosts"))
        files = shape.workflows | dict.fromkeys(MODULES, "revision = 0\n")
        self.repo = github.create_repo("acme/trainer", files)
        for author in assumptions.AUTHORS:
            self.repo.grant(author, "write")
        self.step, self.broken, self.reverted = 0, None, None
        self.trials, self.queue, self.group = [], [], None
        self.bookings, self.last_played, self.ever_green = {}, {}, set()

    def live(self, pulls):
        self._run_on_main("push", "start")
        for hour in range(pulls):
            self._start_hour(hour)
            self._open_pull(hour)
            for _ in range(STEPS_PER_HOUR):
                self._take_a_step()
        while self.trials or self.queue:
            self._take_a_step()

    def _chance(self, rate):
        return self.random.random() < rate

    def _start_hour(self, hour):
        self.runners.pass_an_hour()
        if self.broken and self._chance(assumptions.MAIN_IS_MENDED):
            self._mend_main()
            self._run_on_main("push", f"mended {hour}")
        elif not self.broken and self._chance(self._breakage_rate):
            change = self.changes.breakage(self._busy_paths())
            self.broken = Breakage(self.repo.push("main", change.files, "Tidy up"), change)
            self._run_on_main("push", f"broken {hour}")
        if hour % assumptions.NIGHTLY_EVERY_HOURS == 0:
            self._run_on_main("schedule", f"night {hour}")

    @property
    def _breakage_rate(self):
        prevented = assumptions.QUEUE_PREVENTS_A_BREAKAGE if self.shape.has_queue else 0
        return assumptions.MAIN_BREAKS * (1 - prevented)

    def _mend_main(self):
        if self._chance(assumptions.MENDED_BY_REVERT):
            self.repo.revert(self.broken.sha)
            self.reverted = self.broken.change
        else:
            self.repo.push("main", self.changes.mend(self.broken.change), "Fix the tests")
        self.broken = None

    def _busy_paths(self):
        changes = [trial.change for trial in (*self.trials, *self.queue)]
        changes += [self.broken.change] if self.broken else []
        return {path for change in changes for path in change.files}

    def _open_pull(self, hour):
        main_fault = self.broken and self.broken.change.fault
        if self.reverted:
            change, self.reverted = self.changes.bring_back(self.reverted), None
        else:
            change = self.changes.propose(main_fault, self._busy_paths())
        author = self.random.choice(assumptions.AUTHORS)
        pull = self.repo.open_pull(change.files, author, self._is_forked(), title=f"Change {hour}")
        trial = Trial(pull, change, self.repo.tip(), main_fault, pull.trigger())
        delay = self.random.choice(assumptions.HOURS_UNTIL_TESTED) * STEPS_PER_HOUR
        self._book(trial.runs, f"pull {hour}", delay)
        self.last_played[pull.head] = self.step
        self.trials.append(trial)

    def _is_forked(self):
        return False

    def _before_closing(self, pull):
        """The last look that anybody has at its check."""

    def _run_on_main(self, event, occasion):
        self._book(self.repo.trigger(event), occasion)

    def _book(self, runs, occasion, delay=0):
        self.bookings |= dict.fromkeys(runs, Booking(f"{self.seed} {occasion}", self.step + delay))

    def _take_a_step(self):
        """The runs that are going when it starts have ended when it ends."""
        self.drci.settle()
        due = [run for run, at in self.bookings.items() if run.running and at.step <= self.step]
        self.drci.wait(seconds=STEP.total_seconds())
        self.step += 1
        Random(f"{self.seed} {self.step}").shuffle(due)
        for run in due:
            self._play(run)
            self.drci.settle()
        self._note_green_checks()
        for trial in list(self.trials):
            self._follow(trial)
        self._work_the_queue()

    def _play(self, run):
        seed = self.bookings[run].seed
        luck, is_first_on_main = Random(seed + run.name), run.branch == "main" and run.attempt == 1
        self.last_played[run.head] = self.step
        if is_first_on_main and luck.random() < assumptions.MAIN_RUN_IS_CANCELLED:
            run.cancel()
            return
        self.runners.play(run, seed)
        failed_on_main = is_first_on_main and run.conclusion == "failure"
        if failed_on_main and luck.random() < assumptions.MAIN_FAILURE_IS_RERUN:
            run.rerun()

    def _note_green_checks(self):
        """From the webhooks, since a moment of green is enough for a merge bot."""
        for delivery in self.github.deliveries:
            if (delivery.event, delivery.action) == ("check_run", "completed"):
                check = delivery.payload["check_run"]
                if check["app"]["id"] == self.github.app_id and check["conclusion"] in GREEN:
                    self.ever_green.add(check["head_sha"])
        self.github.deliveries.clear()

    def _has_ended(self, head, runs, check):
        """The check has had a step in which to change its mind, or has run out of patience."""
        if any(run.running for run in runs):
            return False
        quiet_steps = self.step - self.last_played[head]
        if quiet_steps == PATIENCE - 1:
            self.drci.reconcile()
        return quiet_steps >= (1 if is_complete(check) else PATIENCE)

    def _follow(self, trial):
        pull = trial.pull
        if not self._has_ended(pull.head, trial.runs, pull.check):
            return
        if is_complete(pull.check) and trial.ask_for_rerun_if_offered():
            return
        self.trials.remove(trial)
        self.tally.add(trial, pull.head in self.ever_green, self._base_has_fresh_result(trial))
        self._decide(trial)

    def _decide(self, trial):
        pull = trial.pull
        self._before_closing(pull)
        # A regression that is green has been counted. Merged, it would break main for good.
        if trial.change.fault or not is_green(pull.check):
            pull.close()
        elif self.shape.has_queue:
            self.queue.append(trial)
        else:
            pull.merge()
            self._run_on_main("push", f"merged {pull.number}")

    def _base_has_fresh_result(self, trial):
        """Whether any run of the tested base's own tree ran the test that the change breaks."""
        if not (fault := trial.change.fault):
            return False
        tested = (self.runners.tested[trial.base.tree, setting] for setting in fault.settings)
        return any(fault.case in cases for cases in tested)

    def _work_the_queue(self):
        """One entry at a time, with drci's check as the one that is required."""
        if group := self.group:
            runs = [run for run in self.bookings if run.head == group.head]
            if group.base_tip is not self.repo.tip():
                group.destroy("invalidated")
            elif self._has_ended(group.head, runs, group.check):
                self.tally.add_queue_entry(self.queue.pop(0), group.check)
                self._before_closing(group.pull)
                group.destroy("merged" if is_green(group.check) else "dequeued")
                if not group.pull.merged_as:
                    group.pull.close()
            else:
                return
        self.group = self.queue[0].pull.enqueue() if self.queue else None
        if self.group:
            self._book(self.group.trigger(), f"queued {self.group.pull.number}")
            self.last_played[self.group.head] = self.step
