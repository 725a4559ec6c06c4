"""Buildkite and Azure link a job's status to a place on the page of its build."""

import re

PLACE = re.compile(r"(?:#|(?:&view=logs)?[?&](?:jid|sid|jobId)=)([^#&]*)")
JOB_ID = re.compile(r"[0-9a-f-]{36}")


def page_and_place(link: str | None) -> tuple[str, str]:
    """The place is empty for the link of a whole build."""
    page, *places = PLACE.split(link or "")
    return page, places[0] if places else ""


def job_in(link: str | None) -> str | None:
    """The place, if it has the form of a job's id. Other systems' pages have other anchors."""
    found = JOB_ID.match(page_and_place(link)[1])
    return found[0] if found else None
