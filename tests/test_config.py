"""A repository's config file, as people write and save it."""

import re
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from drci.config import Alerts, Config, Jobs, RepoRule, Retries, Stale, Suite, parse_config
from drci.model import UserError
from drci.settings import Settings

ROOT = Path(__file__).parents[1]
EXAMPLES = [
    pytest.param(block, id=f"{page.name}-{index}")
    for page in [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
    for index, block in enumerate(re.findall(r"(?ms)^```toml\n(.*?)^```", page.read_text()))
]
CONFIG = """\
languages = ["zh", "en"]  # 中文

[suites.compression]
command = "pytest --ranks {ranks}"
matrix = { ranks = [2, 4] }
gpus = "{ranks}"
timeout = "1h30m"

[[rules]]
name = "dataset-cache"
category = "infra"
pattern = 'dataset cache \\S+ is unreachable'
"""


@pytest.mark.parametrize("example", EXAMPLES)
def test_every_example_in_the_docs_loads(example):
    assert parse_config(example.encode()).model_fields_set


def test_the_docs_name_every_key_and_setting():
    manual = "".join(page.read_text() for page in ROOT.glob("docs/*.md"))
    tables = Config, Suite, RepoRule, Retries, Stale, Jobs, Alerts
    keys = [key for table in tables for key in table.model_fields]
    names = [*keys, *(f"DRCI_{name.upper()}" for name in Settings.model_fields)]
    assert [name for name in names if not re.search(rf"[`.\[]{name}[`.\]=]", manual)] == []


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_it_reads_the_same_however_it_was_saved(encoding, newline):
    config = parse_config(CONFIG.replace("\n", newline).encode(encoding))
    suite = config.suites["compression"]
    assert (suite.timeout, suite.gpus_for([("ranks", "4")])) == (5400, 4)
    assert config == parse_config(CONFIG.encode())


@pytest.mark.parametrize(
    ("right", "wrong", "message"),
    [
        ("timeout", "timout", "line 7: suites.compression.timout: .*did you mean 'timeout'"),
        ('"1h30m"', "90", 'line 7: suites.compression.timeout: expected a duration such as "90s"'),
        ('"en"]', '"fr"]', "line 1: languages.1: .*'en' or 'zh'"),
        ('gpus = "{ranks}"', 'gpus = "{nodes}"', "line 3: suites.compression: gpus must be"),
        ("[2, 4]", "[2, 2]", "line 3: .*'ranks' repeats a value"),
        ("[2, 4]", str(list(range(300))), "300 cells; the limit is 256"),
        ('"infra"', '"network"', "line 11: rules.0.category: .*'infra'"),
        ("\\S+", "(?!x)", "line 12: rules.0.pattern: lookaround cannot be matched"),
        ("\\S+", "(", "line 12: rules.0.pattern: not a regular expression"),
        ("unreachable", "unreachable|", "line 12: .*would match every line"),
        (' "infra"', '\N{NO-BREAK SPACE}"infra"', "line 11.*has a no-break space"),
        ('"infra"', "infra", r"not valid TOML: .*line 11"),
    ],
)
def test_a_mistake_is_named_with_its_key_and_line(right, wrong, message):
    with pytest.raises(UserError, match=message):
        parse_config(CONFIG.replace(right, wrong).encode())


VALUES = ["1", "-1", "1.5", "nan", "true", '""', '"x"', "[]", "[[]]", "[{}]", "{}", "1979-05-27"]


@settings(derandomize=True, max_examples=200, deadline=None)
@given(st.integers(0, len(CONFIG)), st.binary(max_size=4), st.sampled_from(VALUES))
def test_no_damage_gives_anything_but_a_config_or_one_line(position, junk, value):
    start, end = CONFIG[:position], CONFIG[position:]
    for damaged in (
        start.encode() + junk + end.encode(),
        (start + re.sub("= .*", f"= {value}", end, count=1)).encode(),
    ):
        try:
            assert isinstance(parse_config(damaged), Config)
        except UserError as error:
            assert re.fullmatch(r"\.github/drci\.toml.*", str(error))
