"""Pull requests and their summaries."""

from collections.abc import Collection, Iterable, Iterator, Mapping
from dataclasses import replace
from datetime import datetime

import sqlalchemy as sa

from drci.model import Finding, Job, Pull, Summary
from drci.store import tables
from drci.store.rows import Rows, decode, encode
from drci.verdict import conclude
from drci.verdict.news import Interest, interest_of

CLOSED_SEARCHED = 200
# In a stored summary. Within its strings, JSON escapes the quotes.
MARKS_OF_RED = ('"conclusion":"failure"', '"answer":"blocked"')


class Pulls(Rows):
    table = tables.pulls

    def save(self, pull: Pull) -> None:
        values = {"head_sha": pull.head_sha, "open": pull.open, "data": encode(pull)}
        values["at"] = self._now()
        self._database.write(self._insert({"number": pull.number, **values}, values))

    def get(self, number: int) -> Pull | None:
        return self._first(Pull, number=number)

    def open(self) -> list[Pull]:
        return self._load(Pull, self._select(open=True))

    def newest_closed(self, since: datetime, limit: int) -> list[Pull]:
        """Those that were last saved after that moment, the highest number first."""
        query = self._select(open=False).where(self._c.number > 0, self._c.at > since)
        return self._load(Pull, query.order_by(self._c.number.desc()).limit(limit))

    def count_open(self) -> int:
        return int(self._database.values(self._select(sa.func.count(), open=True))[0])

    def numbers_at(self, sha: str) -> list[int]:
        return self._values("number", head_sha=sha)

    def merged_as(self, shas: Collection[str]) -> dict[str, Pull]:
        """Those of the lately closed pull requests that landed as these commits."""
        if not shas:
            return {}
        newest = self._select(open=False).order_by(self._c.at.desc()).limit(CLOSED_SEARCHED)
        pulls = self._load(Pull, newest)
        return {pull.merged_as: pull for pull in pulls if pull.merged_as and pull.merged_as in shas}

    def is_muted(self, number: int) -> bool:
        return any(self._database.values(self._select(self._c.muted, number=number)))

    def set_muted(self, number: int, muted: bool) -> None:
        self._database.write(self._update(number=number).values(muted=muted))

    def save_summary(self, summary: Summary) -> None:
        stored = encode(replace(summary, findings=slim(summary.findings)))
        values = {"summary": stored, "has_findings": bool(summary.findings)}
        values["interest"] = encode(interest_of(summary))
        self._database.write(self._update(number=summary.pull.number).values(values))

    def summary(self, number: int) -> Summary | None:
        """As last published. The jobs inside its findings come without their failures."""
        return next(map(_concluded, self._summaries(number=number)), None)

    def open_summaries_with_findings(self) -> list[Summary]:
        return self._summaries(open=True, has_findings=True)

    def interests(self) -> dict[int, Interest]:
        """Of the open pull requests that have a summary."""
        query = self._select(self._c.number, self._c.interest, open=True)
        return {
            number: decode(Interest, text) if text else self._add_interest(number)
            for number, text in self._database.rows(query.where(self._c.summary.is_not(None)))
        }

    def _add_interest(self, number: int) -> Interest:
        """The first release stored none."""
        interest = interest_of(self._summaries(number=number)[0])
        lacking = self._update(number=number).where(self._c.interest.is_(None))
        self._database.write(lacking.values(interest=encode(interest)))
        return interest

    def revisits(self) -> dict[int, datetime]:
        """When the open pull requests that wait for a refresh are to get it."""
        query = self._select(self._c.number, self._c.revisit_at, open=True)
        rows = self._database.rows(query.where(self._c.revisit_at.is_not(None)))
        return {row.number: row.revisit_at for row in rows}

    def book_revisits(self, times: Mapping[int, datetime | None]) -> None:
        update = self._update(number=sa.bindparam("n")).values(revisit_at=sa.bindparam("due"))
        if times:
            with self._database.transaction() as transaction:
                transaction.execute(update, [{"n": n, "due": times[n]} for n in sorted(times)])

    def newest_summaries(self, limit: int) -> list[Summary]:
        """Of open pull requests."""
        query = self._select(self._c.summary, open=True).where(self._c.summary.is_not(None))
        newest = self._load(Summary, query.order_by(self._c.number.desc()).limit(limit))
        return list(map(_concluded, newest))

    def red_first(self, limit: int, skip: int = 0) -> list[tuple[Pull, Summary | None]]:
        """Open pull requests: those that something keeps red, then the rest, newest first."""
        is_red = sa.or_(*(self._c.summary.contains(mark) for mark in MARKS_OF_RED))
        order = sa.case((is_red, 0), else_=1), self._c.number.desc()
        query = self._select(self._c.number, self._c.data, open=True).order_by(*order)
        rows = self._database.rows(query.limit(limit).offset(skip))
        return [(decode(Pull, data), self.summary(number)) for number, data in rows]

    def recent_summaries(self, since: datetime, limit: int) -> Iterator[Summary]:
        """Of the newest pull requests, open or closed. Each is read only when it is asked for."""
        query = self._select(self._c.number, self._c.at).where(self._c.number > 0)
        rows = self._database.rows(query.order_by(self._c.number.desc()).limit(limit))
        return filter(None, (self.summary(number) for number, at in rows if at > since))

    def _summaries(self, **equal: object) -> list[Summary]:
        query = self._select(self._c.summary, **equal).where(self._c.summary.is_not(None))
        return self._load(Summary, query)


def _concluded(summary: Summary) -> Summary:
    """The first release stored no conclusion."""
    if summary.conclusion:
        return summary
    stale = summary.held_as_stale is not None
    awaiting = bool(summary.awaited)
    concluded = conclude(summary.jobs, summary.findings, summary.running, stale, awaiting=awaiting)
    return replace(summary, conclusion=concluded.conclusion)


def slim(findings: Iterable[Finding]) -> tuple[Finding, ...]:
    """Otherwise a job with 500 failures would be stored whole in each of its 500 findings."""

    def bare(job: Job) -> Job:
        return replace(job, failures=(), other_errors=(), flaky_tests=())

    return tuple(
        replace(each, jobs=tuple(map(bare, each.jobs)), proof=each.proof and bare(each.proof))
        for each in findings
    )
