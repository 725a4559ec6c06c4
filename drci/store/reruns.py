"""Reruns that were asked for."""

from drci.model import Rerun
from drci.store import tables
from drci.store.rows import Rows, encode


class Reruns(Rows):
    table = tables.reruns

    def save(self, rerun: Rerun) -> None:
        values = {"pull": rerun.pull, "at": rerun.asked_at, "data": encode(rerun)}
        self._database.write(self._insert({"job_key": rerun.job_key, **values}, values))

    def remove(self, job_key: str) -> None:
        self._database.write(self._delete(job_key=job_key))

    def of(self, pull: int) -> dict[str, Rerun]:
        """By the key of the job to be repeated."""
        return {rerun.job_key: rerun for rerun in self._load(Rerun, self._select(pull=pull))}
