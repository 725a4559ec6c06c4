"""The summary comment of a pull request, and the same report without a pull request."""

import re
import sys
from collections.abc import Callable, Sequence
from dataclasses import replace

from drci.model import Job, Summary
from drci.report.layout import Report, report_of_jobs, report_of_pull
from drci.report.style import Style
from drci.report.templates import render

SUMMARY_MARKER = "<!-- drci:summary -->"
MAX_COMMENT = 65_536
ROOMS = (256, 160, 120, 90, 64, 48, 32, 20, 12, 8, 5, 3, 2, 1, 0)


def render_summary(summary: Summary, style: Style, heads: Sequence[str] = ()) -> str:
    """The comment. It depends on nothing but its arguments, and always fits."""
    markers = SUMMARY_MARKER + (f"<!-- drci:heads {' '.join(heads)} -->" if heads else "")
    limit = MAX_COMMENT - len(markers) - 1
    return f"{markers}\n{fitted_summary(summary, style, lambda text: len(text) <= limit)}"


def heads_in(comment: str) -> list[str]:
    found = re.match(rf"{SUMMARY_MARKER}<!-- drci:heads((?: [0-9a-f]{{40}}){{1,10}}) -->", comment)
    return found[1].split() if found else []


def render_jobs(jobs: Sequence[Job], languages: Sequence[str]) -> str:
    """Markdown for `drci run` and `drci triage`: one entry per cause, and no verdicts."""
    return _render(report_of_jobs(jobs), None, Style(languages), room=sys.maxsize // 2)


def fitted_summary(summary: Summary, style: Style, fits: Callable[[str], bool]) -> str:
    """The summary with as much room for entries and lists as `fits` allows."""
    report = report_of_pull(summary)
    for room in ROOMS:
        if fits(text := _render(report, summary, style, room)):
            return text
    # With no room, the built-in templates print a bounded text; an override may not.
    return _render(report, summary, replace(style, templates_dir=None), room=0)


def _render(report: Report, summary: Summary | None, style: Style, room: int) -> str:
    values = {"report": report, "summary": summary, "room": room, "style": style}
    first, *others = dict.fromkeys(style.languages)
    texts = [render("summary.md.j2", first, style.templates_dir, **values)]
    texts += (render("translation.md.j2", other, style.templates_dir, **values) for other in others)
    return "\n\n".join(texts)
