"""Every built-in rule is complete, and its examples hold."""

import re

import pytest

from drci.diagnosis.data import RULES_FOLDER
from drci.diagnosis.rulebook import Role, built_in_rules
from drci.diagnosis.scan.hits import wrong_examples
from drci.diagnosis.scan.patterns import exact
from drci.model import Category

RULES = list(built_in_rules())


@pytest.mark.parametrize("rule", RULES, ids=lambda rule: rule.name)
def test_a_rule_keeps_to_its_examples_and_speaks_both_languages(rule):
    for pattern in (*rule.patterns, rule.unless, rule.preceded_by, rule.followed_by, rule.during):
        exact(pattern)
    assert not rule.patterns or (rule.matches and rule.non_matches)
    assert list(wrong_examples(rule)) == []
    if rule.role >= Role.EXIT:
        for text in (rule.title, rule.explanation, rule.advice):
            assert text.en and re.search("[\u4e00-\u9fff]", text.zh)


def test_every_category_has_a_rule():
    assert {rule.category for rule in RULES} == set(Category)


def test_no_rule_hides_another_of_its_name():
    written = sum(path.read_text().count("\n[[rule]]\n") for path in RULES_FOLDER.glob("*.toml"))
    first_in_file = sum(p.read_text().startswith("[[rule]]") for p in RULES_FOLDER.glob("*.toml"))
    assert written + first_in_file == len(RULES)
