"""Every field of every diagnosis, saved before a change and compared after it.

    python -m benchmarks.snapshot write before.json [CORPUS...] [--unseen SET]
    python -m benchmarks.snapshot compare before.json [CORPUS...] [--unseen SET]

It covers the stories of tests/diagnosis, and each .log and .xml file under each CORPUS folder. A
log is diagnosed twice: as it is, and as that of a job that is known to have failed. Of a file in a
folder named SET only a hash is kept, so that a comparison shows nothing of what it holds.
`compare` exits with 1 when anything differs.
"""

import argparse
import difflib
import hashlib
import json
import sys
import tempfile
from collections.abc import Iterator
from dataclasses import asdict
from pathlib import Path

from drci.diagnosis import diagnose, diagnose_junit
from drci.logs.junit import read_junit
from drci.model import UserError
from tests.diagnosis.stories import STORIES


def diagnoses_of(path: Path) -> dict[str, object]:
    try:
        if path.suffix == ".xml":
            with path.open("rb") as file:
                return {"report": asdict(diagnose_junit(read_junit(file)))}
        return {"log": asdict(diagnose(path)), "failed": asdict(diagnose(path, failed=True))}
    except UserError as error:
        return {"error": str(error).replace(str(path), path.name)}


def of_stories() -> Iterator[tuple[str, object]]:
    with tempfile.TemporaryDirectory() as folder:
        log = Path(folder, "story.log")
        for story in STORIES:
            log.write_bytes("".join(f"{line}\n" for line in story.lines).encode())
            yield f"story: {story.name}", diagnoses_of(log)


def of_corpus(corpus: Path, unseen: list[str]) -> Iterator[tuple[str, object]]:
    for path in [*corpus.rglob("*.log"), *corpus.rglob("*.xml")]:
        name, diagnoses = path.relative_to(corpus.parent), diagnoses_of(path)
        if set(unseen).isdisjoint(name.parts):
            yield name.as_posix(), diagnoses
        else:
            yield name.as_posix(), hashlib.sha256(as_json(diagnoses).encode()).hexdigest()


def as_json(value: object) -> str:
    return json.dumps(value, indent=1, sort_keys=True, ensure_ascii=False)


def differences(before: dict[str, object], after: dict[str, object]) -> Iterator[str]:
    for name in sorted({*before, *after}):
        old, new = (as_json(snapshot.get(name)).split("\n") for snapshot in (before, after))
        if old != new:
            yield "\n".join(difflib.unified_diff(old, new, name, name, n=1, lineterm=""))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("action", choices=["write", "compare"])
    parser.add_argument("snapshot", type=Path)
    parser.add_argument("corpus", type=Path, nargs="*")
    parser.add_argument("--unseen", action="append", default=[], metavar="SET")
    args = parser.parse_args()
    for corpus in args.corpus:
        if not corpus.is_dir():
            parser.error(f"{corpus} is not a folder")
    try:
        before = json.loads(args.snapshot.read_bytes()) if args.action == "compare" else {}
    except (OSError, ValueError) as error:
        parser.error(f"cannot read {args.snapshot} ({error}); make it with `write`")
    now = dict(of_stories())
    for corpus in args.corpus:
        now.update(of_corpus(corpus.resolve(), args.unseen))
    if args.action == "write":
        args.snapshot.parent.mkdir(parents=True, exist_ok=True)
        args.snapshot.write_bytes(as_json(now).encode())
        print(f"{len(now)} inputs are in {args.snapshot}")
        return
    changed = list(differences(before, now))
    print(*changed, f"{len(changed)} of {len({*before, *now})} inputs differ", sep="\n\n")
    sys.exit(bool(changed))


if __name__ == "__main__":
    main()
