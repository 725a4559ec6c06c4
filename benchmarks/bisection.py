"""How often a bisect pins a flaky failure on the wrong commit: `python -m benchmarks.bisection`."""

from random import Random

from drci.model import BisectState
from tests.verdict.searches import broken_at, outcomes, search

TRIALS, COMMITS = 800, 40


def pinned_although_older(rate):
    random = Random(1)
    ends = [search(broken_at(COMMITS, rate, random), COMMITS)[0] for _ in range(TRIALS)]
    return ends.count(BisectState.FOUND) / TRIALS


if __name__ == "__main__":
    print("bad commits fail  right  wrong  wrong if known to flake  pinned although older than all")
    for rate in (0.9, 0.7, 0.5, 0.2):
        (right, wrong), (_, if_known) = outcomes(rate, TRIALS), outcomes(rate, TRIALS, True)
        older = pinned_although_older(rate)
        print(f"{rate:16.0%} {right:6.1%} {wrong:6.1%} {if_known:24.1%} {older:31.1%}")
