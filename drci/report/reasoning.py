"""Why each line was taken for a cause, for `drci triage --explain`."""

from collections.abc import Iterator, Sequence
from typing import Any

from drci.model import Diagnosis, Failure, SetAside
from drci.report.markdown import code, inline
from drci.report.terminal import printable
from drci.report.triage import Document, diagnosis_text


def as_text(source: str, diagnosis: Diagnosis, language: str) -> str:
    say = _words(language)

    def listed(errors: Sequence[SetAside]) -> Iterator[str]:
        if errors:
            yield f"  {say.set_aside}"
        for error in errors:
            yield printable(f"    {_label(error, say)} {error.text}")
            yield f"      {say.grounds[error.ground]}"

    def explained(failure: Failure) -> list[str]:
        why = [f"  {say.why_this_line} {_why(failure, say)}"] if failure.grounds else []
        return [*why, *listed(failure.set_aside)]

    text = diagnosis_text(source, diagnosis, language, explained)
    return "\n".join([text, *listed(diagnosis.set_aside)])


def as_markdown(source: str, diagnosis: Diagnosis, language: str) -> str:
    say = _words(language)

    def listed(errors: Sequence[SetAside]) -> Iterator[str]:
        for error in errors:
            yield f"  - {_label(error, say)} {code(error.text)} {say.grounds[error.ground]}"

    lines = [f"**{say.reasoning}** ({code(source)})", ""]
    for failure in diagnosis.failures:
        lines += [f"- {inline(failure.title.say(language))}: {_why(failure, say)}"]
        lines += listed(failure.set_aside)
    if diagnosis.set_aside:
        lines += [f"- {say.set_aside}", *listed(diagnosis.set_aside)]
    return "\n".join(lines) if diagnosis.failures or diagnosis.set_aside else ""


def added_to(document: Document, diagnosis: Diagnosis) -> Document:
    say = _words("en")

    def listed(errors: Sequence[SetAside]) -> list[Document]:
        return [
            {
                "line": error.line,
                "text": error.text,
                "times": error.times,
                "ground": error.ground.value,
                "why": str(say.grounds[error.ground]),
            }
            for error in errors
        ]

    failures = [
        entry | {"why": _why(failure, say), "set_aside": listed(failure.set_aside)}
        for entry, failure in zip(document["failures"], diagnosis.failures, strict=True)
    ]
    of_a_pass = {} if failures else {"set_aside": listed(diagnosis.set_aside)}
    return document | {"failures": failures} | of_a_pass


def _words(language: str) -> Any:
    # Jinja2 is slow to import, and triage needs it only for some options.
    from drci.report.templates import phrases

    return phrases(language, None)


def _why(failure: Failure, say: Any) -> str:
    return " ".join(say.grounds[ground] for ground in failure.grounds)


def _label(error: SetAside, say: Any) -> str:
    return str(say.error_at(error.line, error.times)).strip()
