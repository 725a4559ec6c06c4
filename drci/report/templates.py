"""Jinja2, set up so that whatever a template prints is inert unless the template marked it up."""

import logging
import re
from collections.abc import Callable, Iterable
from functools import cache
from importlib.resources import files
from pathlib import Path
from types import SimpleNamespace
from typing import Any

from jinja2 import Environment, FileSystemLoader, StrictUndefined, Template
from jinja2.bccache import Bucket, BytecodeCache
from markupsafe import Markup

from drci.report import markdown

BUILT_IN = Path(str(files("drci_templates")))
WORDING_FILES = ("words.j2", "comment.j2", "notices.j2", "alerts.j2")

log = logging.getLogger(__name__)


class _CompileOnce(BytecodeCache):
    """Lets the environments of all languages share compiled templates."""

    def __init__(self) -> None:
        self._compiled: dict[str, bytes] = {}

    def load_bytecode(self, bucket: Bucket) -> None:
        bucket.bytecode_from_string(self._compiled.get(bucket.key, b""))

    def dump_bytecode(self, bucket: Bucket) -> None:
        self._compiled[bucket.key] = bucket.bytecode_to_string()


_COMPILED = _CompileOnce()


def phrases(language: str, templates_dir: Path | None = None) -> Any:
    """Every phrase of a language, as attributes. Those of `words.j2` are free of markup."""
    return environment(language, templates_dir).globals["say"]


def render(name: str, language: str, templates_dir: Path | None, **values: object) -> str:
    """Falls back on the built-in templates, so that a bad override cannot stall a check."""
    try:
        text = environment(language, templates_dir).get_template(name).render(values)
    except Exception as error:
        if templates_dir is None:
            raise
        log.warning("an override in %s failed for %s: %s", templates_dir, name, error)
        return render(name, language, None, **values)
    return re.sub(r"\n{3,}", "\n\n", text).strip()


@cache
def environment(language: str, templates_dir: Path | None) -> Environment:
    env = Environment(
        loader=FileSystemLoader(folders_of(templates_dir)),
        autoescape=True,
        finalize=_inert,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        auto_reload=False,
        bytecode_cache=_COMPILED,
    )
    env.filters.update(
        code=_trusted(markdown.code),
        block=_trusted(markdown.block),
        html_code=_trusted(markdown.html_code),
        link=_link,
        join=_join,
    )
    env.globals["language"] = language
    load_phrases(env, "say", [f"{language}/{file}" for file in WORDING_FILES], templates_dir)
    return env


def folders_of(templates_dir: Path | None) -> list[Path]:
    """Where a template is looked for, in order."""
    return [templates_dir, BUILT_IN] if templates_dir else [BUILT_IN]


def load_phrases(
    env: Environment, name: str, file_names: Iterable[str], templates_dir: Path | None
) -> None:
    """Makes the phrases of these files the attributes of the global `name`."""
    env.globals[name] = say = SimpleNamespace()
    for file in file_names:
        # An override comes second, so it needs only the phrases that it changes.
        for folder in reversed(folders_of(templates_dir)):
            if (folder / file).is_file():
                _learn(say, FileSystemLoader(folder).load(env, file, env.make_globals(None)))


def _learn(say: SimpleNamespace, template: Template) -> None:
    """Adds a file's phrases to `say`. A table of phrases is merged with the one that it has."""
    for name, phrase in vars(template.module).items():
        known = getattr(say, name, None)
        if isinstance(known, dict) and isinstance(phrase, dict):
            setattr(say, name, known | phrase)
        elif not name.startswith("_"):
            setattr(say, name, phrase)


def _inert(value: object) -> Markup:
    if isinstance(value, Markup):
        return value.strip()
    return Markup("" if value is None else markdown.inline(str(value)))


def _trusted(to_markdown: Callable[[Any], str]) -> Callable[[Any], Markup]:
    return lambda value: Markup(to_markdown(value))


def _link(label: object, url: str | None) -> Markup:
    """Nothing when there is nowhere to go."""
    address = markdown.safe_url(url)
    return Markup(f"[{_inert(label)}]({address})" if address else "")


def _join(parts: Iterable[object], separator: str = "") -> Markup:
    """Like Jinja's, but it makes each part inert and skips empty ones."""
    return Markup(separator.join(filter(None, map(_inert, parts))))
