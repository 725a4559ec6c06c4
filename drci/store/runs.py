"""Attempts of Actions runs. A run is collected once all of its jobs are stored."""

from drci.model import Job, Run
from drci.store import tables
from drci.store.rows import Rows, decode, encode, lookup

ON_COMMIT = lookup(tables.runs, "id", "repo_id", "sha").with_only_columns(tables.runs)


class Runs(Rows):
    table = tables.runs

    def save(self, run: Run) -> None:
        """An attempt that has ended stays ended, whatever arrives late."""
        values = {"id": run.id, "attempt": run.attempt, "sha": run.sha, "at": run.started_at}
        changing = {"ended": run.conclusion is not None, "data": encode(run)}
        self._database.write(self._insert(values | changing, changing, ~self._c.ended))

    def get(self, run_id: int, attempt: int) -> Run | None:
        return self._first(Run, id=run_id, attempt=attempt)

    def of(self, job: Job) -> Run | None:
        """A cell has none: the run that it was dispatched to says nothing of its role."""
        return self.get(job.run_id, job.attempt) if job.run_id and not job.cell else None

    def on(self, sha: str) -> dict[Run, bool]:
        """The newest attempt of each run on a commit, and whether it is collected."""
        rows = self._database.rows(ON_COMMIT, repo_id=self._repo_id, sha=sha)
        newest = {row.id: row for row in sorted(rows, key=lambda row: (row.id, row.attempt))}
        return {decode(Run, row.data): row.collected for row in newest.values()}

    def is_collected(self, run: Run) -> bool:
        return any(self._values("collected", id=run.id, attempt=run.attempt))

    def mark_collected(self, run: Run) -> None:
        self._database.write(self._update(id=run.id, attempt=run.attempt).values(collected=True))

    def remove(self, run_id: int) -> None:
        self._database.write(self._delete(id=run_id))
