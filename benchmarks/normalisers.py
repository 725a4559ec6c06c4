"""Whether each normaliser takes time linear in the length of a line.

    python -m benchmarks.normalisers

It tries lines that repeat one short piece, at one length and at ten times that. Exits with 1 when
a normaliser takes over 25 times as long for the longer line.
"""

import sys
import timeit
from functools import partial

from drci.diagnosis.normalise.parts import NORMALISERS
from drci.logs.lines import MAX_LINE_BYTES

PIECES = (
    *"aA1/'\"[(.: #=-",
    *("ACGT", "aB", "a-", "a/", "a.", "a:", "1-", "1 ", ", ", ": ", "'a': ", "(a, ", " in '"),
    *("/tmp", "/a/b", "/jenkins", "://", "id=", "got: ", "assert ", "[00:00<", "1%|", "[E101 "),
)
STARTS = ("", "assert ")
MOST_GROWTH = 25


def seconds(work: partial[str]) -> float:
    return min(timeit.repeat(work, number=1, repeat=5))


def main() -> None:
    worst = 0.0
    for normaliser in NORMALISERS:
        times = [
            [
                seconds(partial(normaliser.apply, start + piece * (length // len(piece))))
                for length in (MAX_LINE_BYTES, 10 * MAX_LINE_BYTES)
            ]
            for piece in PIECES
            for start in STARTS
        ]
        short, long = max(times, key=lambda each: each[1])
        worst = max(worst, long / short)
        print(f"{normaliser.name:45} {short * 1000:6.2f} ms {long / short:5.1f} times")
    sys.exit(worst > MOST_GROWTH)


if __name__ == "__main__":
    main()
