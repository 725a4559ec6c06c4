"""The choice of the next commit, against made-up branches."""

from itertools import cycle
from math import ceil, log2
from random import Random

import pytest

from drci.model import BisectState
from drci.verdict.bisection import FURTHEST_REACH, MOST_RUNS
from tests.verdict.searches import broken_at, outcomes, search


@pytest.mark.parametrize(("commits", "good"), [(17, 16), (17, None), (200, 16), (200, None)])
def test_any_of_16_commits_is_named_in_at_most_6_runs(commits, good):
    for culprit in range(16):
        end, streak, runs = search(broken_at(culprit), commits, good)
        assert (end, streak.first_bad) == (BisectState.FOUND, culprit)
        assert len(runs) <= 6


def test_a_steady_failure_within_reach_is_always_found_whatever_the_hints():
    random = Random(0)
    for _ in range(300):
        culprit = random.randrange(FURTHEST_REACH)
        good = random.choice([None, random.randint(culprit + 1, 199)])
        hints = random.sample(range(200), random.choice([0, 1, 5]))
        end, streak, runs = search(broken_at(culprit), 200, good, hints=hints)
        assert (end, streak.first_bad, streak.last_good) == (
            BisectState.FOUND,
            culprit,
            culprit + 1,
        )
        assert not good or len(runs) <= ceil(log2(good)) + 2


@pytest.mark.parametrize("commits", [1, 2, 40, 300])
def test_the_search_for_a_good_commit_has_a_limit(commits):
    end, streak, runs = search(broken_at(commits), commits)
    assert (end, streak.last_good) == (BisectState.NO_GOOD_COMMIT, None)
    assert len(runs) <= 8 and streak.first_bad == min(commits - 1, FURTHEST_REACH)


def test_commits_that_cannot_tell_never_put_the_culprit_outside_the_range():
    random = Random(0)
    for _ in range(500):
        commits = random.randint(2, 60)
        culprit = random.randrange(commits)
        silent = {n: random.choice(["mute", "unlucky"]) for n in random.sample(range(60), 12)}
        end, streak, runs = search(
            lambda n, s=silent, c=culprit: s.get(n) or broken_at(c)(n), commits
        )
        assert streak.first_bad <= culprit < (streak.last_good or commits)
        assert end is not BisectState.FOUND or streak.first_bad == culprit
        assert all(runs.count(n) <= (1 if silent[n] == "mute" else 2) for n in silent)


@pytest.mark.parametrize("turns", [("failed", "passed"), ("passed", "failed")])
def test_a_failure_that_strikes_every_other_run_is_pinned_on_no_commit(turns):
    for commits in range(2, 150):
        results = cycle(turns)
        assert search(lambda _, r=results: next(r), commits)[0] is not BisectState.FOUND


def test_it_ends_whatever_the_runs_say():
    random = Random(0)
    for _ in range(500):
        results = random.choices(["failed", "passed", "mute", "unlucky"], k=6)
        commits = random.randint(1, 200)
        _, _, runs = search(lambda _, r=results: random.choice(r), commits)
        assert len(runs) <= MOST_RUNS and all(0 <= place < commits for place in runs)


@pytest.mark.parametrize(
    ("rate", "known_flake", "most_wrong"),
    [(0.9, False, 0.03), (0.5, False, 0.25), (0.5, True, 0.02)],
)
def test_a_failure_that_comes_and_goes_is_seldom_pinned_on_the_wrong_commit(
    rate, known_flake, most_wrong
):
    right, wrong = outcomes(rate, 320, known_flake)
    assert wrong <= most_wrong and right > 0.4
