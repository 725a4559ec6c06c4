"""Parts of the comment as HTML. A page that shows these cannot disagree with it."""

import re
from functools import cached_property

from markdown_it import MarkdownIt
from markupsafe import Markup

from drci.model import Summary
from drci.report.layout import Entry, report_of_pull
from drci.report.notices import Reply, render_reply
from drci.report.style import Style

ROOM = 50
_OWN_HTML = re.compile(r"^(?:</?details>|<!-- drci:).*", re.MULTILINE)
_MARKDOWN = MarkdownIt("commonmark", {"html": False}).disable("image")


class Comment:
    def __init__(self, summary: Summary, style: Style) -> None:
        self.summary, self.report, self._style = summary, report_of_pull(summary), style

    @cached_property
    def headline(self) -> tuple[str, str]:
        """Its emoji and its words."""
        text = self._text("headline.md.j2")
        emoji, _, words = text.partition(" ")
        return ("", text) if emoji[:1].isalnum() else (emoji, words)

    @cached_property
    def warnings(self) -> Markup:
        return _from_markdown(self._text("warnings.md.j2"))

    def origin(self, entry: Entry) -> Markup:
        """Since when the base is broken and by whom, and the issue that tracks the failure."""
        text = self._text("pages/entry.md.j2", entry=entry, part="origin")
        return Markup(_MARKDOWN.renderInline(text))

    def notes(self, entry: Entry) -> Markup:
        return _from_markdown(self._text("pages/entry.md.j2", entry=entry, part="notes"))

    def _text(self, name: str, **values: object) -> str:
        values |= {"report": self.report, "summary": self.summary, "room": ROOM}
        return self._style.render(name, **values)[0]


def reply_of(reply: Reply, style: Style) -> Markup:
    return _from_markdown(render_reply(0, reply, style))


def _from_markdown(text: str) -> Markup:
    """Without the comment's markers and folds. Other HTML in it stays text."""
    return Markup(_MARKDOWN.render(_OWN_HTML.sub("", text)))
