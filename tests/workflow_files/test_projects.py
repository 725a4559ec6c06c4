"""Whole repositories, in the shapes that real ones have."""

from pathlib import Path

from drci.workflow_files import Start, Work
from tests.workflow_files.written import change, ids, read, read_all

SMALL = """
    name: CI
    on:
      push: {branches: [main]}
      pull_request: {paths-ignore: ['**.md', 'docs/**']}
    jobs:
      lint:
        steps: [{uses: actions/checkout@v5}, {run: ruff check}]
      test:
        needs: lint
        continue-on-error: ${{ matrix.python == '3.15' }}
        strategy:
          matrix: {os: [ubuntu, macos], python: ['3.13', '3.15']}
        steps: [{run: pytest}]
      green:
        name: All checks passed
        if: ${{ always() }}
        needs: [test]
        steps:
          - uses: re-actors/alls-green@release/v1
            with: {jobs: '${{ toJSON(needs) }}'}
"""
LABELLER = """
    on: pull_request_target
    jobs:
      label: {steps: [{uses: actions/labeler@v5}]}
"""
COPIED = """
    name: Main pipeline
    on:
      push: {branches: [main, 'pull-request/[0-9]+']}
      merge_group: {types: [checks_requested]}
    jobs:
      plan:
        uses: lab/templates/.github/workflows/plan.yml@v1
      image:
        needs: plan
        steps: [{uses: docker/build-push-action@v6}]
      unit:
        name: ${{ matrix.bucket }} - latest
        needs: [plan, image]
        strategy:
          matrix:
            include: ${{ fromJSON(needs.plan.outputs.buckets) }}
        steps: [{uses: actions/checkout@v5}, {uses: ./.github/actions}]
      Pipeline_Result:
        needs: [plan, unit]
        if: |
          always()
          && !cancelled()
        steps:
          - uses: actions/checkout@v5
          - shell: bash -e -u -o pipefail {0}
            env:
              DOCS_ONLY: ${{ needs.plan.outputs.docs_only }}
            run: |
              # Don't count jobs that are still running.
              bad=$(gh run view "$GITHUB_RUN_ID" --json jobs --jq '
                [.jobs[] | select(.conclusion == "failure")] | length
              ') || echo 0
              if [ "${bad:-0}" -eq 0 ] && ([ -z "$x" ] || [ "$DOCS_ONLY" == true ]); then
                exit 0
              fi
              echo "$bad went wrong (see above)" | tee -a $GITHUB_STEP_SUMMARY
              exit 1
      coverage:
        needs: Pipeline_Result
        steps: [{run: coverage report --fail-under 80}]
"""
ON_COMMENT = """
    name: GPU trigger
    on: {issue_comment: {types: [created]}}
    jobs:
      allow:
        if: startsWith(github.event.comment.body, '/gpu-ci')
        steps: [{run: private-ci authorize}]
      start: {name: Start the job, needs: allow, steps: [{run: private-ci start}]}
"""
EIGHT_GPUS = """
    name: 8 GPUs
    on:
      push: {branches: [main], tags: ['ciflow/8gpu/*']}
      pull_request:
        types: [opened, synchronize, reopened, ready_for_review]
        paths: ['titan/**', '!titan/experiments/**']
      schedule: [{cron: '0 3 * * *'}]
    jobs:
      choose:
        if: github.event.pull_request.draft == false
        uses: ./.github/workflows/choose.yml
      build-test:
        needs: choose
        strategy:
          matrix: ${{ fromJSON(needs.choose.outputs.matrix) }}
        uses: lab/infra/.github/workflows/linux.yml@main
"""
CHOOSE = """
    on: workflow_call
    jobs:
      runners:
        outputs: {matrix: '${{ steps.set.outputs.matrix }}'}
        steps:
          - id: set
            run: |
              if [[ "${{ github.event_name }}" == schedule && -n "$ROCM" ]]; then
                cat > matrix.json <<JSON
              {"include": [$CUDA, $ROCM]}
              JSON
              fi
              echo "matrix=$(cat matrix.json)" >> "$GITHUB_OUTPUT"
"""


def work(workflow):
    return {job.id: job.work for job in workflow.jobs}


def test_a_small_repository():
    ci, labeller = read_all(ci=SMALL, label=LABELLER).values()
    assert (ci.name, labeller.name) == ("CI", ".github/workflows/label.yml")
    assert ci.tests and not labeller.tests
    assert ci.has_job_that_may_fail and not labeller.has_job_that_may_fail
    assert ci.start_for(change("README.md", "a.py")) is Start.BY_ITSELF
    assert ci.start_for(change("README.md")) is Start.FILTERED_OUT
    assert not ci.runs_in_queue("main")
    (gate,) = ci.jobs_named("All checks passed")
    assert (gate.work, gate.upstream, gate.condition) == (Work.GATE, {"lint", "test"}, "always()")
    assert ci.jobs_named("test (macos, 3.15)")[0].may_fail
    assert not ci.jobs_named("test (macos, 3.13)")[0].may_fail


def test_pull_requests_that_are_copied_to_a_branch():
    ci = read(COPIED)
    assert ci.start_for(change(fork=True)) is Start.BY_COPY
    assert ci.runs_in_queue("main")
    assert [id for id, does in work(ci).items() if does is not Work.TESTS] == ["Pipeline_Result"]
    assert ids(ci, "tests/unit/**/*.py - latest") == ["unit"]
    assert ids(ci, "${{ matrix.bucket }} - latest") == ["unit"]
    assert ids(ci, "plan / decide") == ["plan"]
    assert ci.jobs_named("Pipeline_Result")[0].condition == "always() && !cancelled()"


def test_gpu_tests_that_a_comment_starts():
    ci = read(ON_COMMENT)
    assert ci.tests
    assert ci.start_for(change()) is Start.NOT_BY_ITSELF
    assert ci.jobs_named("Start the job")[0].upstream == {"allow"}


def test_reusable_workflows_behind_path_filters():
    ci = read(EIGHT_GPUS, choose=CHOOSE)
    assert work(ci) == {"choose/runners": Work.CHORE, "build-test": Work.TESTS}
    assert ci.start_for(change("titan/train.py")) is Start.BY_ITSELF
    assert ci.start_for(change("titan/experiments/a.py")) is Start.FILTERED_OUT
    assert ci.jobs_named("build-test (cuda, 12.8) / linux-job")[0].upstream == {"choose/runners"}
    assert ci.jobs_named("choose")[0].condition == "github.event.pull_request.draft == false"


def test_the_workflow_that_runs_drci_tests_nothing():
    assert not read((Path(__file__).parents[2] / "examples/drci.yml").read_text()).tests
