"""Follow one cause back along a branch, to the commits that can have brought it."""

from collections.abc import Iterable
from dataclasses import replace
from itertools import pairwise

from drci.history.branch import Branch, Rank
from drci.model import Origin, Status
from drci.verdict.origin import Trail, causes_in

NAMES_FOLLOWED = 10
WRONG_HINTS_BORNE = 2


def origin_on(
    branch: Branch,
    cause: str,
    names: Iterable[str],
    at: str | None = None,
    known_flake: bool = False,
) -> Origin | None:
    """Where the cause began that the commit `at` has, or else that which struck last.

    Of several jobs the one that had it first counts, since a failure may move or spread.
    """

    def precision(origin: Origin) -> tuple[Rank, bool, bool, int, bool]:
        has_ends, count = origin.last_good is not None, origin.count
        return branch.rank(origin.first_bad), has_ends, count > 0, -count, origin.is_confirmed

    origins: list[Origin] = []
    wanted = [(name, at) for name in dict.fromkeys(names)][:NAMES_FOLLOWED]
    for name, sha in wanted:
        if found := _origin_in(branch, trail_on(branch, name, cause, known_flake, sha)):
            origins.append(found)
            earlier = branch.failed_on(found.last_good or "")
            moved_from = {job.name for job in earlier if cause in causes_in(job)} - {*dict(wanted)}
            wanted += [(other, found.last_good) for other in sorted(moved_from)[:1]]
    return max(origins, key=precision, default=None)


def _origin_in(branch: Branch, trail: Trail) -> Origin | None:
    """Another job's streak counts only if no pass of that job parts it from the commit."""
    at = trail.at
    place = trail.shas.index(at) if at in trail.shas else 0
    older = [bad for bad in trail.bad if bad >= place]
    if not older or (at and any(each.passed for each in trail.tallies[place : older[0]])):
        return None
    return trail.origin(older[0], branch.lineage)


def trail_on(
    branch: Branch, name: str, cause: str, known_flake: bool = False, at: str | None = None
) -> Trail:
    results = branch.results(name)
    shas = sorted({*branch.places, *(job.sha for job in results)}, key=branch.rank)
    trail = Trail(cause, results, shas, known_flake, at)
    # The job may have been mended in between, and then older failures are another breakage.
    untried = {shas.index(branch.lineage[hint].sha) for hint in hints_on(branch, name, cause)}
    untried -= {shas.index(job.sha) for job in results}
    bad = [place for place in trail.bad if at not in shas or place >= shas.index(at)]
    mended = [place for place in untried if bad and bad[0] < place < bad[-1]]
    if not mended:
        return trail
    newer = set(shas[: min(mended)])
    return replace(trail, results=[job for job in results if job.sha in newer])


def hints_on(branch: Branch, name: str, cause: str) -> set[int]:
    """The places of commits that may well be free of the cause. That is no proof."""
    bad = {job.sha for job in branch.results(name) if cause in causes_in(job)}
    passed = _passed_in_pulls(branch, name)
    # When a dependency has broken every commit, each of those passes is out of date.
    wrong = sorted(place for place in passed if branch.lineage[place].sha in bad)
    limit = min(wrong[WRONG_HINTS_BORNE:], default=len(branch.lineage))
    return {place for place in passed if place <= limit} | _reverts(branch, name, bad)


def _passed_in_pulls(branch: Branch, name: str) -> set[int]:
    """The bases on which a cell passed in a pull request."""
    if not any(job.cell for job in branch.results(name)):
        return set()
    passed = (job for job in branch.cells_in_pulls(name) if job.status is Status.PASSED)
    return {branch.places[job.base_sha or ""] for job in passed}


def _reverts(branch: Branch, name: str, bad: set[str]) -> set[int]:
    """Those that undo a commit which can have brought the cause."""
    shas = [commit.sha for commit in branch.lineage]
    first = {sha for sha, parent in pairwise(shas) if sha in bad and parent not in bad}
    tested = {job.sha for job in branch.results(name)}
    for newer, older in pairwise(place for place, sha in enumerate(shas) if sha in tested):
        if shas[newer] in bad and shas[older] not in bad:
            first.update(shas[newer:older])
    return {n for n, commit in enumerate(branch.lineage) if first.intersection(commit.reverts)}
