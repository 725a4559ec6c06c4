"""Whatever a person hands to `drci triage`: a log, a report, dumps, a zip or a folder."""

import re
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import IO, TYPE_CHECKING

from drci.diagnosis.cause.baseline import NO_BASELINE, Baseline
from drci.diagnosis.describe.listing import capped
from drci.diagnosis.engine import diagnose_log
from drci.diagnosis.rulebook import Rule
from drci.diagnosis.sources.dumps import with_dumps
from drci.diagnosis.sources.junit import beside, diagnose_reports
from drci.hangs.dumps import dumps_among, read_dumps, without
from drci.logs.archive import ZIP_STARTS, Member, file_member, folder_members, zip_members
from drci.logs.decode import reading, seekable, text_blocks
from drci.logs.log import Log, joined_log, read_log
from drci.logs.redact import redact
from drci.model import Diagnosis, UserError

if TYPE_CHECKING:
    from drci.logs.junit import JUnitReport

XML = re.compile(rb"(?:\xef\xbb\xbf)?\s*<(?:\?xml|!DOCTYPE test|!--|testsuite)")


@dataclass(frozen=True)
class Reader:
    rules: Sequence[Rule] = ()
    baseline: Baseline = NO_BASELINE
    failed: bool = False
    """Each input is known to be that of a job that failed."""
    one_job: bool = False
    """An input with the logs of several jobs is refused."""

    def path(self, path: Path) -> Diagnosis:
        with reading(path):
            if path.is_dir():
                return self._members(folder_members(path), path)
            with path.open("rb") as file:
                return self.stream(file, path)

    def dumps(self, paths: Sequence[Path]) -> Diagnosis:
        """Files that were named one by one, and are one job's dumps and logs."""
        with reading(paths[0]):
            return self._members(list(map(file_member, paths)), paths[0].parent)

    def stream(self, stream: IO[bytes], name: object) -> Diagnosis:
        with seekable(stream, name) as file:
            return self._file(file, name)

    def _file(self, stream: IO[bytes], name: object) -> Diagnosis:
        start = stream.tell()
        is_zip = stream.read(4) in ZIP_STARTS
        stream.seek(start)
        if is_zip:
            with zip_members(stream, name) as members:
                return self._members(members, name)
        with reading(name):
            is_xml = _is_xml(stream, name)
            stream.seek(start)
            if is_xml:
                return diagnose_reports([_report(stream, name)], self.rules)
            with read_log(stream, name) as log:
                return diagnose_log(log, self.rules, failed=self.failed, baseline=self.baseline)

    def _members(self, members: list[Member], name: object) -> Diagnosis:
        dumps = dumps_among(members)
        logs, reports = sorted_by_kind(without(dumps, members))
        if not (logs or reports or dumps):
            raise UserError(f"{name} holds no log, JUnit report or dump; check the path")
        read = read_dumps(dumps)
        if not (logs or reports or read.has_any):
            raise UserError(f"no dump in {name} could be read; {read.refused[0]}")
        diagnosis = self._texts(logs, reports, name)
        return with_dumps(diagnosis, read) if dumps else diagnosis

    def _texts(self, logs: list[Member], reports: list[Member], name: object) -> Diagnosis:
        """Per-rank files are one log. Any other file is a job of its own."""
        if any(member.rank is not None for member in logs):
            with rank_logs(logs) as log:
                diagnoses = [
                    diagnose_log(log, self.rules, failed=self.failed, baseline=self.baseline)
                ]
        else:
            # A run's zip has each job's log whole, and again step by step in a folder.
            jobs = {re.sub(r"^-?\d+_|\.txt$", "", member.name) for member in logs}
            whole = [m for m in logs if "/" not in m.name or m.name.split("/")[0] not in jobs]
            if self.one_job and len(whole) > 1:
                raise UserError(f"{name} holds the logs of {len(whole)} jobs; name one job's log")
            # Of several jobs, it is not known which failed.
            is_known = self.failed and len(whole) == 1
            diagnoses = [self._job(member, failed=is_known) for member in whole]
            if self.failed and not is_known and not any(each.failures for each in diagnoses):
                diagnoses = [self._job(member, failed=True) for member in whole]
        together = Diagnosis(
            capped(failure for diagnosis in diagnoses for failure in diagnosis.failures),
            tuple(dict.fromkeys(test for diagnosis in diagnoses for test in diagnosis.flaky_tests)),
            other_errors=capped(error for each in diagnoses for error in each.other_errors),
            set_aside=diagnoses[0].set_aside if len(diagnoses) == 1 else (),
        )
        read = []
        for member in reports:
            with member.open() as stream:
                read.append(_report(stream, member.name))
        return beside(together, diagnose_reports(read, self.rules))

    def _job(self, member: Member, failed: bool) -> Diagnosis:
        with member.open() as stream, read_log(stream, member.name) as log:
            diagnosis = diagnose_log(log, self.rules, failed=failed, baseline=self.baseline)
        failures = (
            replace(failure, step=": ".join(filter(None, [redact(member.name), failure.step])))
            for failure in diagnosis.failures
        )
        return replace(diagnosis, failures=tuple(failures))


def _report(stream: IO[bytes], name: object) -> "JUnitReport":
    # Most inputs are logs, which need not wait for the XML reader to load.
    from drci.logs.junit import read_junit

    return read_junit(stream, name)


def _is_xml(stream: IO[bytes], name: object) -> bool:
    return bool(XML.match(next(text_blocks(stream, name))))


def sorted_by_kind(members: list[Member]) -> tuple[list[Member], list[Member]]:
    """The logs and the JUnit reports. Empty files, binary files and other XML are neither."""
    logs, reports = [], []
    for member in members:
        with member.open() as stream, suppress(UserError):
            head = next(text_blocks(stream, member.name))
            if not XML.match(head):
                logs.append(member)
            elif b"<testsuite" in head:
                reports.append(member)
    return logs, reports


def rank_logs(members: list[Member]) -> AbstractContextManager[Log]:
    return joined_log(_texts(members))


def dumps_in(paths: Sequence[Path]) -> list[Path]:
    """There are none unless all are files."""
    with suppress(OSError):
        members = {file_member(path): path for path in paths if path.is_file()}
        if len(members) == len(paths):
            return [members[dump.member] for dump in dumps_among(list(members))]
    return []


def _texts(members: list[Member]) -> Iterator[tuple[str, int | None, Iterator[bytes]]]:
    """The ranks first and the launcher last, as they would be in one log."""
    for member in sorted(members, key=lambda member: member.rank is None):
        with member.open() as stream:
            yield member.name, member.rank, text_blocks(stream, member.name)
