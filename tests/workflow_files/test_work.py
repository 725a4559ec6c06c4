"""Gates and chores need evidence. Everything else tests."""

import pytest

from drci.workflow_files import Work
from tests.workflow_files.written import file_of, read

CHECKOUT = {"uses": "actions/checkout@v5"}
DOWNLOAD = {"uses": "actions/download-artifact@v5"}
FAILED = "contains(needs.*.result, 'failure')"
RESULT = "${{ needs.unit.result }}"
SCORE = "${{ needs.unit.outputs.score }}"
COMPARE = f'[ "{RESULT}" = success ]'


def work_of(*steps, needs=("unit",), **job):
    steps = [{"run": step} if isinstance(step, str) else step for step in steps]
    jobs = {
        "unit": {"steps": [{"run": "pytest"}]},
        "it": {"needs": list(needs), "if": "always()", "steps": steps, **job},
    }
    return read(file_of(jobs)).jobs_named("it")[0].work


def javascript(script):
    return {"uses": "actions/github-script@v8", "with": {"script": script}}


@pytest.mark.parametrize(
    "step",
    [
        "echo ok",
        COMPARE,
        {"if": FAILED, "run": "exit 1"},
        {"if": "failure() || cancelled()", "run": "echo no >> $GITHUB_STEP_SUMMARY; false"},
        {"env": {"R": RESULT}, "run": 'test "$R" = success'},
        f'if [[ "{RESULT}" != success &&\n ! ( $x =~ ^(a|b)$ ) ]]; then\n exit 1\nfi',
        f'case "{RESULT}" in\n success|skipped) echo fine ;;\n *) exit 1 ;;\nesac',
        f'all=({RESULT} x)\nfor r in "${{all[@]}}"; do [ $r = success ] || n=$((n + 1)); done\n'
        "(( n == 0 ))",
        f'check() {{\n [ "$1" = success ] || exit 1\n}}\ncheck {RESULT}',
        f'function check {{ test "$1" = success; }}\ncheck {RESULT} 2>&1',
        "jq --exit-status 'all(.result == \"success\")' <<< '${{ toJSON(needs) }}'",
        "echo '${{ toJson(needs) }}' |\n  jq -r '.[].result' \\\n | grep -qv failure",
        "jq -e 'all(.result == \"success\")' <<'END'\n${{ toJSON(needs) }}\nEND",
        "n=$(gh api repos/a/b/actions/runs/${{ github.run_id }}/jobs --jq length)\nexit $n",
        {"uses": "re-actors/alls-green@v1"},
        javascript("const all = ${{ toJSON(needs) }}\nif (bad(all)) core.setFailed('no')"),
    ],
)
def test_a_gate(step):
    assert work_of(step) is Work.GATE
    assert work_of(CHECKOUT, step) is Work.GATE


def test_a_gate_may_read_the_results_outside_the_step_that_fails():
    assert work_of("exit 1", **{"if": FAILED}) is Work.GATE
    assert work_of(javascript("core.setFailed('no')"), **{"if": FAILED}) is Work.GATE
    assert work_of('[ "$R" = success ]', env={"R": RESULT}) is Work.GATE
    status = {"uses": "technote-space/workflow-conclusion-action@v3"}
    fail = {"if": "env.WORKFLOW_CONCLUSION == 'failure'", "run": "exit 1"}
    assert work_of(status, fail) is Work.GATE


@pytest.mark.parametrize(
    "step",
    [
        "pytest",
        "./ci.sh",
        "make x",
        "coverage report --fail-under 90",
        "${{ matrix.command }}",
        "$COMMAND",
        "A=1 pytest",
        "out=$(pytest)",
        'echo "$(pytest)"',
        "echo `pytest`",
        "echo ${x:-$(pytest)}",
        "echo $(( $(pytest) ))",
        "echo a#b; pytest",
        "echo it\\'s; pytest; echo it\\'s",
        "echo a | cat - <(pytest)",
        "cat <<END\n$(pytest)\nEND",
        "cat <<END\nx\nEND\npytest",
        "if pytest; then echo fine; fi",
        "[[ -n $(pytest) ]]",
        "[[ a ]] && (pytest)",
        "case a in a) pytest;; esac",
        "case a in a) echo\nesac\npytest",
        "for t in a b; do pytest $t; done",
        "f() { pytest; }; f",
        "echo 'never closed",
        "grep -r TODO src",
        "jq . settings.json",
        "while read l; do echo $l; done < list.txt",
        "test -f dist/a.whl",
        "git diff --name-only --exit-code",
        "gh workflow run gpu.yml",
        {"run": "exit(1)", "shell": "python"},
        {"uses": "./.github/actions/test"},
        {"uses": "./drci"},
        {"uses": "someone/something@v1"},
        javascript("await exec.exec('pytest')"),
    ],
)
def test_a_job_that_might_test_is_neither_gate_nor_chore(step):
    assert work_of(CHECKOUT, step) is Work.TESTS
    assert work_of(CHECKOUT, COMPARE, step) is Work.TESTS
    assert work_of(CHECKOUT, step, {"uses": "actions/labeler@v5"}, needs=()) is Work.TESTS
    if isinstance(step, str):
        assert work_of(CHECKOUT, f"{COMPARE}\n{step}") is Work.TESTS


def test_a_job_that_judges_a_measurement_tests():
    passed = {"if": "needs.unit.result == 'success'"}
    assert work_of(f"[ {SCORE} -gt 90 ]", **passed) is Work.TESTS
    assert work_of(COMPARE, f"[ {SCORE} -gt 90 ]") is Work.TESTS
    assert work_of({"if": "!cancelled()", "run": "[ $S -gt 90 ]"}, env={"S": SCORE}) is Work.TESTS
    assert work_of(DOWNLOAD, COMPARE, "grep -q PASSED report.txt") is Work.TESTS


def test_without_evidence_a_job_tests():
    assert work_of() is Work.TESTS
    assert work_of(CHECKOUT) is Work.TESTS
    assert work_of("exit 1") is Work.TESTS
    assert work_of("echo ok", needs=()) is Work.TESTS
    assert work_of("echo ok", defaults={"run": {"shell": "python"}}) is Work.TESTS
    assert work_of("python -m build", {"uses": "pypa/gh-action-pypi-publish@v1"}) is Work.TESTS


@pytest.mark.parametrize(
    "steps",
    [
        [CHECKOUT, {"uses": "dorny/paths-filter@v3"}],
        [{"uses": "contributor-assistant/github-action@v2"}],
        [{"uses": "actions/stale@v9"}],
        [{"uses": "Acme/drci@main"}],
        [DOWNLOAD, "pip install twine", "twine upload dist/*"],
        ["gh pr edit $N --add-label new"],
        ['curl -d "$TEXT" "$SLACK_WEBHOOK_URL"'],
        [{"env": {"T": "${{ github.event.pull_request.title }}"}, "run": "[[ $T == fix* ]]"}],
        [javascript("await github.rest.issues.createComment({body: 'Welcome'})")],
    ],
)
def test_a_chore(steps):
    assert work_of(*steps, needs=()) is Work.CHORE


def test_a_notification_of_results_is_a_chore():
    assert work_of({"if": FAILED, "uses": "slackapi/slack-github-action@v2"}) is Work.CHORE
