"""What `drci triage --against` adds: whether the base has each failure."""

from collections.abc import Sequence
from dataclasses import dataclass

from drci.model import Diagnosis, Finding, Verdict
from drci.report.markdown import block, code
from drci.report.templates import phrases
from drci.report.terminal import printable
from drci.report.triage import Document

ON_BASE = {Verdict.TRUNK: True, Verdict.NEW: False}
MAX_SUBJECT = 100


@dataclass(frozen=True)
class AgainstBase:
    diagnosis: Diagnosis
    findings: Sequence[Finding]

    @property
    def is_excused(self) -> bool:
        return bool(self.findings) and all(finding.excused for finding in self.findings)

    def added_to(self, document: Document) -> Document:
        """An other error gets a verdict only when it is the one that keeps the job unexcused."""
        by_failure = {finding.failure: _verdict_json(finding) for finding in self.findings}
        judged = {
            key: [
                listed | by_failure.get(failure, {})
                for listed, failure in zip(document[key], failures, strict=True)
            ]
            for key, failures in (
                ("failures", self.diagnosis.failures),
                ("other_errors", self.diagnosis.other_errors),
            )
            if failures
        }
        return document | judged | {"excused": self.is_excused}

    def text(self, language: str) -> str:
        lines = [f"Against the base: {'excused' if self.is_excused else 'not excused'}"]
        for finding in self.findings:
            failure = finding.failure
            subject = next(iter(failure.tests), failure.text)[:MAX_SUBJECT]
            place = f"line {failure.line}: " if failure.line else ""
            lines += [f"  {finding.verdict:8}{place}{subject}", f"{'':10}{_why(finding, language)}"]
        return "\n".join(map(printable, lines))

    def markdown(self, source: str, language: str) -> str:
        return f"{code(source)}\n\n{block(self.text(language).splitlines())}"


def _verdict_json(finding: Finding) -> Document:
    return {
        "on_base": ON_BASE.get(finding.verdict),
        "verdict": finding.verdict.value,
        "reason": finding.reason.value,
        "difference": finding.difference and _why(finding, "en"),
    }


def _why(finding: Finding, language: str) -> str:
    say = phrases(language)
    difference = finding.difference
    return difference.worded(say.differences) if difference else str(say.reasons[finding.reason])
