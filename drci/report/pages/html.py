"""Jinja2 for the pages: whatever a template prints is escaped, and the wording is the comment's."""

import logging
import re
from base64 import b64encode
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache
from hashlib import sha256
from pathlib import Path

from jinja2 import Environment, FileSystemLoader, StrictUndefined
from markdown_it import MarkdownIt
from markupsafe import Markup, escape

from drci.model import Summary
from drci.report.layout import report_of_pull
from drci.report.markdown import MAX_PROSE, plain, safe_url
from drci.report.notices import Reply, render_reply
from drci.report.style import Style
from drci.report.templates import folders_of, load_phrases

log = logging.getLogger(__name__)

ROOM_FOR_WARNINGS = 50
_OWN_HTML = re.compile(r"^(?:</?details>|<!-- drci:).*", re.MULTILINE)
_MARKDOWN = MarkdownIt("commonmark", {"html": False}).disable("image")


@dataclass(frozen=True)
class Page:
    html: str
    style_source: str
    """What a Content-Security-Policy calls the stylesheet, which is inside the page."""


def render_page(name: str, language: str, templates_dir: Path | None, **values: object) -> Page:
    """Falls back on the built-in templates when an operator's override fails."""
    try:
        env = _environment(language, templates_dir)
        html = env.get_template(f"pages/{name}").render(values)
        digest = sha256(env.get_template("pages/style.css").render().encode()).digest()
    except Exception as error:
        if templates_dir is None:
            raise
        log.warning("an override in %s failed for pages/%s: %s", templates_dir, name, error)
        return render_page(name, language, None, **values)
    return Page(html, f"'sha256-{b64encode(digest).decode()}'")


def headline_of(summary: Summary, style: Style) -> tuple[str, str]:
    """The comment's first line, as its emoji and its words."""
    text = style.render("headline.md.j2", report=report_of_pull(summary), summary=summary)[0]
    emoji, _, words = text.partition(" ")
    return ("", text) if emoji[:1].isalnum() else (emoji, words)


def warnings_of(summary: Summary, style: Style) -> Markup:
    values = {"report": report_of_pull(summary), "summary": summary, "room": ROOM_FOR_WARNINGS}
    return _from_markdown(style.render("warnings.md.j2", **values)[0])


def reply_of(reply: Reply, style: Style) -> Markup:
    return _from_markdown(render_reply(0, reply, style))


def _from_markdown(text: str) -> Markup:
    """A part of a comment, without its markers and folds. Other HTML in it stays text."""
    return Markup(_MARKDOWN.render(_OWN_HTML.sub("", text)))


@cache
def _environment(language: str, templates_dir: Path | None) -> Environment:
    env = Environment(
        loader=FileSystemLoader(folders_of(templates_dir)),
        autoescape=True,
        finalize=lambda value: value.strip() if isinstance(value, Markup) else value,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        auto_reload=False,
    )
    env.filters.update(code=_code, link=_link, join=_join, plain=_plain, url=safe_url)
    load_phrases(env, "say", [f"{language}/words.j2", f"{language}/comment.j2"], templates_dir)
    load_phrases(env, "words", [f"pages/{language}.j2"], templates_dir)
    env.globals["language"] = language
    return env


def _plain(text: str) -> str:
    return plain(text, MAX_PROSE)


def _code(text: str) -> Markup:
    return Markup("<code>{}</code>").format(_plain(text)) if text else Markup()


def _link(label: object, url: str | None) -> Markup:
    """To another site. Only the label, when the address is not a web address."""
    address = safe_url(url)
    return Markup('<a href="{}">{}</a>').format(address, label) if address else escape(label)


def _join(parts: Iterable[object], separator: str = "") -> Markup:
    """Like Jinja's, but it skips empty parts."""
    return escape(separator).join(escape(part).strip() for part in parts if part)
