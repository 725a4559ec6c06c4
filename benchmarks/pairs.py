"""How often a pair of logs gets the right verdict.

    python -m benchmarks.pairs [--misses] FOLDER...

A folder has a `pairs.jsonl`. Each line names the `base` and `head` logs of one failed job. Its
`label` is `same` when the head has no failure that the base lacks, and `different` otherwise.
"""

import argparse
import json
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from drci.diagnosis import diagnose
from drci.model import Verdict
from drci.verdict.offline import against


class Result(NamedTuple):
    id: str
    is_innocent: bool
    outcome: str
    """`excused`, `blamed` or `unsure`."""

    @property
    def is_right(self) -> bool:
        return self.is_innocent == (self.outcome == "excused")


def results(folder: Path) -> Iterator[Result]:
    for pair in map(json.loads, (folder / "pairs.jsonl").read_bytes().splitlines()):
        findings = against(*(diagnose(folder / pair[s], failed=True) for s in ("head", "base")))
        is_blamed = any(finding.verdict is Verdict.NEW for finding in findings)
        is_excused = all(finding.excused for finding in findings)
        outcome = "excused" if is_excused else "blamed" if is_blamed else "unsure"
        yield Result(pair["id"], pair["label"] == "same", outcome)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("folders", type=Path, nargs="+", metavar="FOLDER")
    parser.add_argument("--misses", action="store_true", help="list each wrong answer")
    args = parser.parse_args()
    for folder in args.folders:
        if not (folder / "pairs.jsonl").is_file():
            parser.error(f"{folder} has no pairs.jsonl")
        judged = list(results(folder))
        for kind, is_innocent in (("regressions", False), ("innocent runs", True)):
            counts = Counter(each.outcome for each in judged if each.is_innocent == is_innocent)
            outcomes = ", ".join(
                f"{counts[name]} {name}" for name in ("excused", "blamed", "unsure")
            )
            print(f"{folder.name}: of {counts.total()} {kind}, {outcomes}")
        for each in judged if args.misses else ():
            if not each.is_right:
                print(f"  {each.id}: {each.outcome}")


if __name__ == "__main__":
    main()
