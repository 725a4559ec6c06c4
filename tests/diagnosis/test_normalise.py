"""Each normaliser keeps to its examples, and is needed for them."""

import unicodedata
from dataclasses import replace

import pytest

from drci.diagnosis import diagnose, signed
from drci.diagnosis.normalise import essence
from drci.diagnosis.normalise.parts import NORMALISERS
from drci.diagnosis.normalise.paths import in_repository
from drci.diagnosis.normalise.seeds import without_seeds
from drci.sameness import is_same
from tests.diagnosis.triage import saved


def without(left_out, text):
    for normaliser in NORMALISERS:
        text = text if normaliser is left_out else normaliser.apply(text)
    return text.split()


@pytest.mark.parametrize("normaliser", NORMALISERS, ids=lambda each: each.name)
def test_a_normaliser_keeps_to_its_examples(normaliser):
    assert normaliser.alike or normaliser.apart
    if alike := normaliser.alike:
        assert essence(alike[0]) == essence(alike[1])
        assert without(normaliser, alike[0]) != without(normaliser, alike[1])
    if apart := normaliser.apart:
        assert essence(apart[0]) != essence(apart[1])
        assert alike or without(normaliser, apart[0]) == without(normaliser, apart[1])


@pytest.mark.parametrize(
    "checkout",
    [
        "./",
        "/home/runner/work/engine/engine/",
        "/__w/engine/engine/",
        "D:\\a\\engine\\engine\\",
        "/var/lib/buildkite-agent/builds/gpu-7/acme/engine-ci/",
        "/builds/acme/engine/",
        "/var/lib/jenkins/workspace/engine@2/",
        "/home/vsts/work/1/s/",
        "/home/circleci/project/",
        "/opt/venv/lib/python3.12/site-packages/",
        "/data/cells/5/checkouts/b5f850161ca1c8b4/",
        "/tmp/drci/cells/5/checkouts/b5f850161ca1c8b4/",
        "/data/cells/5/checkouts/b5f850161ca1c8b4/.venv/lib/python3.12/site-packages/",
    ],
)
def test_a_path_is_told_from_the_checkout(checkout):
    assert in_repository(f"{checkout}pkg/ops/attention/utils.py") == "pkg/ops/attention/utils.py"


@pytest.mark.parametrize(
    "drawn", ["81723", "4410", "seed=123", "fp16-2147480011", "0x7f3cfa1a5550"]
)
def test_a_drawn_parameter_is_no_part_of_a_tests_id(drawn):
    assert "#" in without_seeds(f"test_a.py::test_b[{drawn}]", speaks_of_a_seed=True)


@pytest.mark.parametrize(
    "chosen", ["20", "4096", "4097", "11008", "50000", "seed3", "0.0001", "n=1234"]
)
def test_a_chosen_parameter_is(chosen):
    test = f"test_2024.py::test_issue_81723[{chosen}]"
    assert without_seeds(test, speaks_of_a_seed=True) == test


@pytest.mark.parametrize(
    "log",
    [
        "FileNotFoundError: [Errno 2] No such file or directory: '/data/sets/café/résumé.json'",
        "FAILED tests/test_é.py::test_한글 - KeyError: 'größe'\n1 failed in 0.10s",
        "src/données.c:3:5: error: 'clé' undeclared (first use in this function)",
    ],
)
def test_composed_and_decomposed_letters_are_one_failure_also_when_it_was_stored(tmp_path, log):
    [one], [other] = (
        diagnose(saved(tmp_path, unicodedata.normalize(form, log)), failed=True).failures
        for form in ("NFC", "NFD")
    )
    assert one.text != other.text
    assert is_same(one, other) and is_same(other, one) and one.cause == other.cause
    assert signed(replace(other, signature="of an earlier release")).signature == one.signature
