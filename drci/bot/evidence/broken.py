"""What is broken on a branch, going by what drci last read of its commits, config and workflows."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from functools import cache, partial

from drci.bot.evidence.kept import kept_setup
from drci.bot.notes import KEPT_SETUP, LANDED_PULL, LINEAGE, SKIM
from drci.history.branch import Branch
from drci.history.breakages import Breakage, breakages
from drci.model import Commit, Job, Origin, Status
from drci.store import RepoStore


def broken_on(data: RepoStore, name: str) -> list[Breakage]:
    """It asks GitHub nothing, and writes nothing."""
    kept = data.notes.get(KEPT_SETUP, name)
    changed_at = kept.changed_at if kept else {}
    found = breakages(stored_branch(data, name), kept_setup(data, name), changed_at)
    origins = with_known_pulls(data, name, [each.origin for each in found])
    return [replace(each, origin=origin) for each, origin in zip(found, origins, strict=True)]


def stored_branch(data: RepoStore, name: str, also: Iterable[Job] = ()) -> Branch:
    lineage = data.notes.get(LINEAGE, name) or ()
    return Branch(data, name, lineage, also=also, is_empty_pass=partial(_is_empty_pass, data))


def _is_empty_pass(data: RepoStore, job: Job) -> bool:
    """Known only where a verdict has had its log skimmed."""
    skim = data.notes.get(SKIM, job.key) if job.status is Status.PASSED else None
    return skim is not None and skim.no_tests is not None


def with_known_pulls(data: RepoStore, branch: str, origins: Sequence[Origin]) -> list[Origin]:
    """The message of a commit that was rebased names no pull request, or another one."""
    merged = data.pulls.merged_as({each.sha for origin in origins for each in origin.suspects})
    stored = cache(data.pulls.get)

    def by_itself(commit: Commit, older: Sequence[Commit]) -> int | None:
        if commit.sha in merged:
            return merged[commit.sha].number
        pull = stored(commit.pull) if commit.pull else None
        landed_as = pull.merged_as if pull and pull.base_branch == branch else None
        follows_up = any(each.pull == commit.pull for each in older)
        return None if landed_as not in (None, commit.sha) or follows_up else commit.pull

    def named(origin: Origin) -> Iterator[Commit]:
        suspects = origin.suspects
        told = {sha: data.notes.get(LANDED_PULL, (branch, sha)) for sha in origin.ends}
        # A rebase lands the commits of a pull request in a row.
        of_all = told[suspects[0].sha] if len({*told.values()}) == 1 else None
        for place, commit in enumerate(suspects):
            pull = of_all or told.get(commit.sha) or by_itself(commit, suspects[place + 1 :])
            yield replace(commit, pull=pull)

    return [replace(each, suspects=tuple(named(each))) for each in origins]
