"""What a replay prints."""

from drci.report.replay.data import render_json
from drci.report.replay.html import render_html
from drci.report.replay.results import Review
from drci.report.replay.text import render_text

RENDERERS = {"text": render_text, "json": render_json, "html": render_html}


def render(review: Review, format: str) -> str:
    return RENDERERS[format](review)
