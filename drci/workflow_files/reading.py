"""Files in, workflows out, with calls of local reusable workflows followed."""

from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import replace
from typing import NamedTuple

from drci.workflow_files.declared import DeclaredJob, Work
from drci.workflow_files.document import MAX_BYTES, Invalid
from drci.workflow_files.names import ANY_CALLEE, SEPARATOR, Names
from drci.workflow_files.parsing import MAX_JOBS, ParsedFile, ParsedJob, parse
from drci.workflow_files.workflow import Workflow

FOLDER = ".github/workflows"
MAX_LEVELS = 10


class _Placed(NamedTuple):
    job: DeclaredJob
    chain: tuple[Names, ...]


def read_workflows(files: Mapping[str, bytes]) -> dict[str, Workflow]:
    """By path. A file that is invalid, huge or not a workflow is left out."""
    # The size is checked here so that the cache never holds a huge file.
    parsed = {
        path: file
        for path, content in files.items()
        if _is_workflow(path) and len(content) <= MAX_BYTES and (file := parse(content))
    }
    workflows = {}
    for path, file in parsed.items():
        with suppress(Invalid):
            jobs, chains = zip(*_flattened((path,), parsed, MAX_JOBS), strict=True)
            calls = _calls(path, parsed)
            workflows[path] = Workflow(path, file.name or path, jobs, file.triggers, chains, calls)
    return workflows


def _is_workflow(path: str) -> bool:
    return path.rpartition("/")[0] == FOLDER and path.endswith((".yml", ".yaml"))


def _calls(path: str, files: Mapping[str, ParsedFile]) -> frozenset[str]:
    found, waiting = set[str](), [path]
    while waiting:
        jobs = files[waiting.pop()].jobs
        called = {job.uses.removeprefix("./") for job in jobs if job.uses.startswith("./")} - found
        found |= called
        waiting += called & files.keys()
    return frozenset(found)


def _flattened(paths: tuple[str, ...], files: Mapping[str, ParsedFile], room: int) -> list[_Placed]:
    """The jobs of the last of `paths`, each of which calls the next."""
    placed: list[_Placed] = []
    done_with: dict[str, frozenset[str]] = {}
    for job in files[paths[-1]].jobs:
        if len(placed) >= room:
            raise Invalid
        upstream = frozenset[str]().union(*(done_with[key] for key in job.needs))
        own = list(_placed(job, upstream, paths, files, room - len(placed)))
        done_with[job.key] = upstream | {each.job.id for each in own}
        placed += own
    return placed


def _placed(
    job: ParsedJob,
    upstream: frozenset[str],
    paths: tuple[str, ...],
    files: Mapping[str, ParsedFile],
    room: int,
) -> Iterator[_Placed]:
    declared = DeclaredJob(job.key, job.name, job.work, upstream, job.condition, job.may_fail)
    called = job.uses.removeprefix("./")
    if not job.uses:
        yield _Placed(declared, (job.names,))
    elif called not in files or called in paths or len(paths) >= MAX_LEVELS:
        yield _Placed(replace(declared, work=Work.TESTS), (job.names, ANY_CALLEE))
    else:
        for callee, chain in _flattened((*paths, called), files, room):
            yield _Placed(_inside(declared, callee), (job.names, *chain))


def _inside(caller: DeclaredJob, callee: DeclaredJob) -> DeclaredJob:
    conditions = caller.condition, callee.condition
    return replace(
        callee,
        id=f"{caller.id}/{callee.id}",
        name=caller.name + SEPARATOR + callee.name,
        upstream=caller.upstream | {f"{caller.id}/{other}" for other in callee.upstream},
        condition="({}) && ({})".format(*conditions) if all(conditions) else "".join(conditions),
    )
