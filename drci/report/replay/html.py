"""A replay as one page that needs no other file."""

from drci.report.pages.html import render_page
from drci.report.replay.jobs_block import jobs_block
from drci.report.replay.results import Review
from drci.report.replay.wording import cause_and_cure, note_of, share


def render_html(review: Review) -> str:
    page = render_page(
        "replay.html",
        "en",
        None,
        review=review,
        repo=review.repo,
        note=note_of(review),
        jobs_block=jobs_block(review.roles),
        cause_and_cure=cause_and_cure,
        share=share,
    )
    return page.html.strip()
