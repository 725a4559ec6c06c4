import argparse
import gc
import os
import time

from benchmarks.simulation import simulate
from benchmarks.simulation.shapes import SHAPES
from benchmarks.simulation.tally import TARGETS


def row(name, share):
    rate = f"{share.rate:7.1%}" if share.whole else ""
    return f"  {name:<62}{share.part:>5} of {share.whole:<5}{rate}"


def report(tally):
    for measure, target in TARGETS.items():
        share = tally.shares[measure]
        missed = ", MISSED" if share.whole and not target.is_met(share.rate) else ""
        print(f"{row(measure, share)}   {target.words}{missed}")
        for detail, part in sorted(tally.details[measure].items()):
            print(row(f"    {detail}", part))


def main():
    parser = argparse.ArgumentParser("python -m benchmarks.simulation")
    parser.add_argument("--pulls", type=int, default=200, help="for each shape")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--shape", choices=SHAPES, help="only this one")
    parser.add_argument("--explain", action="store_true", help="print each miss")
    options = parser.parse_args()
    if options.pulls < 1:
        parser.error("--pulls must be at least 1")
    # Spares `requests` from searching the environment for proxies, on every call.
    os.environ["no_proxy"] = "127.0.0.1"
    gc.freeze()
    gc.set_threshold(50_000)
    for shape in [options.shape] if options.shape else SHAPES:
        started = time.process_time()
        tally = simulate(shape, options.pulls, options.seed)
        seconds = (time.process_time() - started) / options.pulls
        print(f"{shape}: {options.pulls} pull requests, {seconds:.2f} s of CPU each")
        report(tally)
        print(*(tally.misses if options.explain else ()), sep="\n", flush=True)


if __name__ == "__main__":
    main()
