"""Put together the look back of a replay, and that of the App's own verdicts."""

from collections.abc import Sequence
from datetime import datetime

from drci.history.hindsight import loading
from drci.history.hindsight.calls import check_calls
from drci.history.hindsight.effects import effects_of
from drci.history.hindsight.inputs import Past
from drci.history.hindsight.roles import roles_of
from drci.history.hindsight.unknown import explained
from drci.history.hindsight.waste import waste_of
from drci.model import Landing
from drci.report.replay.results import Hindsight, Replayed, Review, Void
from drci.store import RepoStore


def review(past: Past, data: RepoStore) -> Review:
    closed = sorted(past.closed, key=lambda each: (each.at, each.summary.pull.number), reverse=True)
    summaries = [each.summary for each in closed]
    branches = loading.branches_of(data, summaries, past.lineages)
    failed = loading.failed_on_heads(data, summaries)
    pulls = [explained(each, branches, past.expired) for each in closed]
    return Review(
        repo=past.repo,
        pulls=pulls,
        left_out=past.left_out,
        void=_void(past, pulls),
        hindsight=check_calls(summaries, branches, failed),
        waste=waste_of(closed, failed),
        roles=roles_of(summaries, past.config.jobs, past.workflows),
        effects=effects_of(past.trial, closed) if past.trial else None,
    )


def of_stored(
    data: RepoStore, branch: str, lineage: Sequence[Landing] | None, since: datetime
) -> Hindsight:
    """Of the verdicts that the App gave on the pull requests that have closed since then."""
    summaries = loading.stored_summaries(data, branch, lineage or (), since)
    branches = loading.branches_of(data, summaries, {branch: lineage or ()})
    return check_calls(summaries, branches, loading.failed_on_heads(data, summaries))


def _void(past: Past, pulls: Sequence[Replayed]) -> Void | None:
    if not pulls:
        return Void.NONE_REPLAYED if past.left_out else Void.NO_PULLS
    if not (past.has_runs or any(each.summary.jobs for each in pulls)):
        return Void.NO_CI
    failed = [job for each in pulls for finding in each.summary.findings for job in finding.jobs]
    is_all_gone = bool(failed) and all(job.key in past.expired for job in failed)
    return Void.ONLY_EXPIRED if is_all_gone else None
