"""A repository's own rules, and `drci rules`."""

import re

import pytest

from drci.diagnosis.rulebook import built_in_rules
from tests.diagnosis.triage import failures, run, saved

RULE = r"""
[[rules]]
name = "dataset-cache"
category = "infra"
pattern = '^dataset cache \S+ is unreachable'
advice = "Rerun the job."
matches = ["dataset cache eu-1 is unreachable"]
"""
LOG = (
    "+ echo dataset cache x is unreachable\n"
    "2025-01-02T03:04:05.1Z [rank3]: dataset cache eu-1 is unreachable\n"
    "KeyError: 'train'\n"
)
BUILT_IN_PATTERNS = " ".join(pattern for rule in built_in_rules() for pattern in rule.patterns)
GROUPS = sorted(set(re.findall(r"\(\?P<(\w+)>", BUILT_IN_PATTERNS)))


def test_a_repositorys_rule_outweighs_the_built_in_ones(tmp_path):
    [failure] = failures(tmp_path, LOG, "--config", saved(tmp_path, RULE, "drci.toml"))
    assert (failure["category"], failure["line"], failure["rank"]) == ("infra", 2, 3)
    assert (failure["rule"], failure["advice"]) == ("dataset-cache", "Rerun the job.")


def test_a_rule_may_have_any_name(tmp_path):
    [expected] = failures(tmp_path, LOG, "--config", saved(tmp_path, RULE, "drci.toml"))
    for name in {"test-db-down", "merge", "expected", *(rule.name for rule in built_in_rules())}:
        config = saved(tmp_path, RULE.replace("dataset-cache", name), "drci.toml")
        named = expected | {"rule": name, "title": name}
        assert failures(tmp_path, LOG, "--config", config) == [named]


@pytest.mark.parametrize("group", [g for g in GROUPS if not g.startswith(("file", "culprit"))])
def test_a_rule_may_name_a_group_as_it_likes(tmp_path, group):
    plain = saved(tmp_path, RULE, "plain.toml")
    named = saved(tmp_path, RULE.replace(r"\S+", rf"(?P<{group}>\S+)"), "named.toml")
    assert failures(tmp_path, LOG, "--config", named) == failures(tmp_path, LOG, "--config", plain)


@pytest.mark.parametrize(
    ("group", "key", "value"),
    [("rank", "rank", 1), ("culprit", "rank", 1), ("file", "files", ["1"])],
)
def test_three_groups_are_read(tmp_path, group, key, value):
    config = saved(tmp_path, RULE.replace(r"\S+", rf"eu-(?P<{group}>\d+)"), "drci.toml")
    assert failures(tmp_path, LOG, "--config", config)[0][key] == value


def test_a_rules_title_is_no_part_of_a_signature(tmp_path):
    def signature(title):
        config = saved(tmp_path, f'{RULE}title = "{title}"', "drci.toml")
        return failures(tmp_path, LOG, "--config", config)[0]["signature"]

    assert signature("The cache is down") == signature("The cache died of SIGSEGV")


def test_a_pattern_that_would_backtrack_for_ever_does_not(tmp_path):
    config = saved(tmp_path, RULE.replace("^dataset", "(a+)+b|^dataset"), "drci.toml")
    assert failures(tmp_path, "a" * 1500 + "\n" + LOG, "--config", config)[0]["line"] == 3


def test_the_list_starts_with_the_repositorys_rules(tmp_path, monkeypatch):
    saved(tmp_path, RULE, ".github/drci.toml")
    monkeypatch.chdir(tmp_path)
    result = run("rules")
    assert (result.exit_code, result.output.split()[:2]) == (0, ["dataset-cache", "infra"])
    assert "gpu-out-of-memory" in result.output


def test_a_rule_is_shown_with_its_patterns():
    assert "pattern: Minimum loss scale reached" in run("rules", "loss-scale-collapsed").output


def test_a_rule_is_tried_on_saved_logs(tmp_path):
    config, log = saved(tmp_path, RULE, "drci.toml"), saved(tmp_path, LOG)
    result = run("rules", "dataset-cache", log, "--config", config)
    assert (result.exit_code, result.output) == (0, f"{log}:2: dataset cache eu-1 is unreachable\n")
    result = run("rules", "disk-full", log)
    assert (result.exit_code, result.output) == (1, "disk-full matches no line\n")


def test_a_wrong_example_fails_the_check(tmp_path):
    config = saved(tmp_path, RULE + 'non_matches = ["dataset cache x is unreachable"]', "drci.toml")
    result = run("rules", "--config", config)
    assert result.exit_code == 1
    assert "dataset-cache must not match 'dataset cache x is unreachable'" in result.stderr


def test_a_mistyped_name_gets_the_nearest():
    result = run("rules", "disk-ful")
    assert (result.exit_code, "did you mean 'disk-full'?" in result.stderr) == (2, True)
