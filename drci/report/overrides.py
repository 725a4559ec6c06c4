"""A check of an operator's templates, so that a mistake shows at start and not on a PR."""

import traceback
from dataclasses import replace
from difflib import get_close_matches
from pathlib import Path

from jinja2 import TemplateSyntaxError
from jinja2.runtime import Macro

from drci.model import UserError
from drci.report.markdown import plain
from drci.report.samples import sample_calls
from drci.report.style import Style
from drci.report.templates import BUILT_IN, environment, phrases
from drci_rerun import nearest

LANGUAGES = ("en", "zh")


def check_templates(templates_dir: Path | None) -> None:
    """Raises a UserError for an override that is misnamed, does not compile or does not render."""
    if templates_dir is None:
        return
    if not templates_dir.is_dir():
        raise UserError(f"{templates_dir} is not a folder; correct or unset DRCI_TEMPLATES_DIR")
    for name in _template_names(templates_dir):
        _check_file(templates_dir, name)
    style = Style(templates_dir=templates_dir)
    try:
        for language in LANGUAGES:
            env = environment(language, templates_dir)
            _check_phrases(language, templates_dir)
            for name, values in sample_calls():
                env.get_template(name).render(values, style=replace(style, languages=[language]))
    except UserError:
        raise
    except Exception as error:
        frames = traceback.extract_tb(error.__traceback__)
        ours = [frame for frame in frames if Path(frame.filename).is_relative_to(templates_dir)]
        place = f"{ours[-1].filename}, line {ours[-1].lineno}" if ours else templates_dir
        raise _broken(place, error) from None


def _template_names(folder: Path) -> list[str]:
    """Leaves out hidden files, and the operator's own partials, whose names start with `_`."""
    paths = (path.relative_to(folder) for path in folder.rglob("*") if path.is_file())
    return sorted(
        path.as_posix()
        for path in paths
        if not any(part.startswith((".", "_")) for part in path.parts)
    )


def _check_file(folder: Path, name: str) -> None:
    path = folder / name
    if not (BUILT_IN / name).is_file():
        # Unlike `nearest`, this heeds case, so a README.md is not taken for a misspelt template.
        meant = next(iter(get_close_matches(name, _template_names(BUILT_IN), n=1)), None)
        if meant or path.suffix == ".j2":
            hint = f"did you mean {meant}?" if meant else "start a partial's name with _"
            raise UserError(f"{path} overrides no template; {hint}")
        return
    try:
        environment(LANGUAGES[0], None).parse(path.read_text(encoding="utf-8"))
    except TemplateSyntaxError as error:
        raise _broken(f"{path}, line {error.lineno}", error.message) from None
    except (OSError, UnicodeDecodeError) as error:
        raise _broken(path, error) from None


def _check_phrases(language: str, folder: Path) -> None:
    built_in = vars(phrases(language))
    for name, phrase in vars(phrases(language, folder)).items():
        if name not in built_in:
            meant = nearest(name, built_in)
            raise UserError(
                f"{folder / language}: no phrase is named {name}; did you mean {meant}?"
            )
        if _shape(phrase) != _shape(built_in[name]):
            raise _broken(folder / language, f"{name} must be {_shape(built_in[name])}")


def _shape(phrase: object) -> str:
    if isinstance(phrase, Macro):
        return f"a macro with {len(phrase.arguments)} argument(s)"
    if isinstance(phrase, dict) and all(isinstance(text, str) for text in phrase.values()):
        return f"a table of texts with keys from {', '.join(phrase)}"
    return "a text" if isinstance(phrase, str) else type(phrase).__name__


def _broken(place: object, problem: object) -> UserError:
    return UserError(f"{place}: {plain(str(problem)).rstrip('.')}; fix or remove the override")
