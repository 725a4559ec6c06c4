"""In any order of events, the check is green only with every required result and every excuse."""

import random

import pytest

from tests.bot.commanding import NETWORK
from tests.bot.shapes import PYTHON_MATRIX, PYTHONS, STOPPED_EARLY, add_workflow, end, gate
from tests.bot.stories import ORDER, SHAPES, configure, open_pull

STATUS = "private/gpu"
REQUIRED = {"lint", "gpu", "docs", *PYTHONS}
FAILURES = [NETWORK, ORDER, SHAPES]
ON_BASE = [{}, {"docs": SHAPES}, {"gpu": STOPPED_EARLY}, {"docs": NETWORK}]


class World:
    """One pull request, whose jobs end and whose webhooks arrive in a random order."""

    def __init__(self, drci, github, repo, seed):
        self.drci, self.github, self.repo, self.random = drci, github, repo, random.Random(seed)
        github.rerun_takes_cancelled = self.random.random() < 0.5
        jobs = {"lint": "", "gpu": "needs: [lint]", "test": PYTHON_MATRIX}
        add_workflow(repo, **jobs, preview="continue-on-error: true", all_green=gate(*jobs))
        add_workflow(repo, "Docs", docs="")
        configure(repo, f'[jobs]\nrequired = ["{STATUS}"]')
        self.on_base = self.random.choice(ON_BASE)
        end(repo.trigger("push"), self.on_base)
        drci.settle()
        github.hold_webhooks()
        self.pr, self.runs, self.status, self.logs = open_pull(repo), [], None, {}
        self.to_do = [self.start_runs, self.report_status]

    def start_runs(self):
        self.runs = self.pr.trigger()

    def report_status(self):
        choices = ["success"] * 5 + ["failure"] if self.status else ["pending"]
        self.status = self.random.choice(choices)
        self.repo.status(self.pr.head, STATUS, self.status)
        self.to_do += [self.report_status] * (self.status == "pending")

    def finish(self, run, name):
        is_red_gate = name == "all-green" and any(
            job.conclusion != "success" for each, job in run.jobs.items() if each in REQUIRED
        )
        log = self.random.choice(FAILURES) if self.random.random() < 0.12 else None
        if name == "all-green":
            log = "" if is_red_gate else None
        elif self.on_base.get(name) in (SHAPES, STOPPED_EARLY):
            log = log or self.on_base[name]
        self.logs[name] = log
        run.finish(name, "success" if log is None else "failure", log or "")

    def step(self):
        """False when nothing is left to happen."""
        running = [(run, name) for run in self.runs for name in run.running]
        held = list(self.github.held)
        kinds = (
            ["deliver"] * 3 * bool(held) + ["finish"] * bool(running) + ["do"] * bool(self.to_do)
        )
        match self.random.choice(kinds) if kinds else None:
            case "deliver":
                for delivery in self.random.sample(held, min(len(held), 3)):
                    self.github.deliver(delivery)
                self.drci.settle()
            case "finish":
                self.finish(*self.random.choice(running))
            case "do":
                self.to_do.pop(self.random.randrange(len(self.to_do)))()
        return bool(kinds)

    def deserves_green(self):
        ended = {name: job.conclusion for run in self.runs for name, job in run.jobs.items()}

        def is_fine(name):
            is_the_bases = self.logs.get(name) == self.on_base.get(name) == SHAPES
            return ended.get(name) == "success" or (ended.get(name) == "failure" and is_the_bases)

        return self.status == "success" and all(map(is_fine, REQUIRED))


def play(drci, github, repo, seed):
    world = World(drci, github, repo, seed)
    while world.step():
        if world.pr.check and world.pr.check.conclusion == "success":
            assert world.deserves_green(), (world.pr.check.title, world.runs)
    assert world.pr.check.conclusion == ("success" if world.deserves_green() else "failure"), (
        world.pr.check.title,
        world.runs,
    )


@pytest.mark.parametrize("seed", range(8))
def test_the_check_is_green_exactly_when_it_should_be(drci, github, repo, seed):
    play(drci, github, repo, seed)


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(8, 32))
def test_the_same_in_more_orders(drci, github, repo, seed):
    play(drci, github, repo, seed)
