import argparse
import gc
import os
from collections import Counter

from benchmarks.replay import measure
from benchmarks.simulation.shapes import SHAPES


def report(shape, outcome):
    said, differing = outcome.said, outcome.differing
    answers = ", ".join(f"{n} {a}" for a, n in Counter(a for a, _ in said.values()).most_common())
    same_answer = sum(said[n][0] == outcome.replayed.get(n, [None])[0] for n in said)
    planted, found = outcome.planted, outcome.found
    print(f"{shape}: {len(said)} pull requests ({answers})")
    print(f"  the App's answer:               {same_answer} of {len(said)}")
    print(f"  and all of its verdicts:        {len(said) - len(differing)} of {len(said)}")
    print(f"  planted wrong calls found:      {len(planted & found)} of {len(planted)}")
    print(f"  other wrong calls:              {len(found - planted)}")
    print(f"  others, marked as uncertain:    {len(outcome.suspected - planted)}")
    for name, cost in ("first", outcome.first), ("second", outcome.second):
        print(
            f"  {f'requests of the {name} run:':<32}{cost.total} ({cost.downloads} of them "
            f"downloads, {cost.writes} writes), {cost.cpu_seconds:.0f} s of CPU"
        )
    print(f"  both runs print the same:       {'yes' if outcome.runs_agree else 'NO'}")
    for number in differing:
        print(f"  #{number}: App {said[number]}\n      replay {outcome.replayed.get(number)}")
    for call in sorted(planted ^ (found | outcome.suspected) | planted - found):
        print(f"  {'missed' if call in planted else 'not planted'}: {call}")


def main():
    parser = argparse.ArgumentParser("python -m benchmarks.replay")
    parser.add_argument("--pulls", type=int, default=200, help="for each shape")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--shape", choices=SHAPES, help="only this one")
    options = parser.parse_args()
    if options.pulls < 1:
        parser.error("--pulls must be at least 1")
    # Spares `requests` from searching the environment for proxies, on every call.
    os.environ["no_proxy"] = "127.0.0.1"
    gc.set_threshold(50_000)
    for shape in [options.shape] if options.shape else SHAPES:
        report(shape, measure(shape, options.pulls, options.seed))


if __name__ == "__main__":
    main()
