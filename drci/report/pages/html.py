"""Jinja2 for the pages: whatever a template prints is escaped, and the wording is the comment's."""

import logging
from base64 import b64encode
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache
from hashlib import sha256
from pathlib import Path

from jinja2 import Environment, FileSystemLoader, StrictUndefined
from markupsafe import Markup, escape

from drci.model import Failure
from drci.report.markdown import MAX_PROSE, plain, safe_url
from drci.report.pages.judged import yet_to_pass
from drci.report.templates import folders_of, load_phrases

log = logging.getLogger(__name__)

SUBJECT_CHARACTERS = 60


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
    env.filters.update(gist=_gist, shortened=_shortened, subject=_subject, yet_to_pass=yet_to_pass)
    shared = [f"{language}/{name}.j2" for name in ("words", "comment", "alerts")]
    load_phrases(env, "say", shared, templates_dir)
    load_phrases(env, "words", [f"pages/{language}.j2"], templates_dir)
    load_phrases(env, "tell", [f"hindsight/{language}.j2"], templates_dir)
    env.globals["language"] = language
    return env


def _plain(text: str) -> str:
    return plain(text, MAX_PROSE)


def _shortened(text: str, limit: int) -> str:
    """Without its middle, since long names often differ only at the end."""
    text, half = _plain(text), limit // 2
    return text if len(text) <= limit else f"{text[: half - 1]}…{text[-half:]}"


def _subject(failure: Failure) -> str:
    """A short name for the first test or file."""
    place = next(iter(failure.tests or failure.files), "")
    name, bracket, parameters = place.partition("[")
    return _shortened(name.rpartition("::")[2] + bracket + parameters, SUBJECT_CHARACTERS)


def _gist(failure: Failure) -> str:
    """The failure's line without the test's id, which may be longer than the room for both."""
    after = (failure.text.partition(test)[2].lstrip(" -:") for test in failure.tests)
    return _plain(next(filter(None, after), failure.text))


def _code(text: str) -> Markup:
    return Markup("<code>{}</code>").format(_plain(text)) if text else Markup()


def _link(label: object, url: str | None) -> Markup:
    """To another site. Only the label, when the address is not a web address."""
    address = safe_url(url)
    return Markup('<a href="{}">{}</a>').format(address, label) if address else escape(label)


def _join(parts: Iterable[object], separator: str = "") -> Markup:
    """Like Jinja's, but it skips empty parts."""
    return escape(separator).join(escape(part).strip() for part in parts if part)
