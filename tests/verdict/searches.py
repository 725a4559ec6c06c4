"""Bisects of made-up branches."""

from dataclasses import replace
from random import Random

from drci.model import BisectState
from drci.verdict.bisection import Tally, next_step, streak_at


def search(run, commits, good=None, **options):
    """Place 0 has failed. `run` names the field of a tally. Returns the end, streak and runs."""
    tallies = [Tally(failed=1), *(Tally(passed=int(n == good)) for n in range(1, commits))]
    runs, wasted = [], 0
    while isinstance(step := next_step(tallies, 0, runs=len(runs), wasted=wasted, **options), int):
        options["last"] = step
        result = run(step)
        tallies[step] = replace(tallies[step], **{result: getattr(tallies[step], result) + 1})
        runs.append(step)
        wasted += result in ("mute", "unlucky")
    return step, streak_at(tallies, 0, options.get("known_flake", False)), runs


def broken_at(culprit, rate=1.0, random=None):
    def run(place):
        strikes = place <= culprit and (random is None or random.random() < rate)
        return "failed" if strikes else "passed"

    return run


def outcomes(rate, trials, known_flake=False):
    """Among 16 commits, the shares of searches that name the right commit and a wrong one."""
    random, right, wrong = Random(1), 0, 0
    for trial in range(trials):
        culprit = trial % 16
        end, streak, _ = search(broken_at(culprit, rate, random), 40, known_flake=known_flake)
        right += end is BisectState.FOUND and streak.first_bad == culprit
        wrong += end is BisectState.FOUND and streak.first_bad != culprit
    return right / trials, wrong / trials
