"""A link's place gives a status its role, and its job's id joins it to that job."""

import pytest

from drci.verdict.build_links import job_in, page_and_place

JOB = "0190a2b4-7c3d-4e5f-8a9b-0c1d2e3f4a5b"
BUILDKITE = "https://buildkite.com/acme/trainer/builds/7"
AZURE = "https://dev.azure.com/acme/ml/_build/results?buildId=7"


@pytest.mark.parametrize(
    ("build", "ending"),
    [
        (BUILDKITE, f"#{JOB}"),
        (BUILDKITE, f"#{JOB}/12-34"),
        (BUILDKITE, f"?jid={JOB}&tab=output"),
        (AZURE, f"&view=logs&jobId={JOB}"),
    ],
)
def test_a_jobs_link_leads_to_the_page_of_its_build(build, ending):
    assert page_and_place(build + ending)[0] == build and job_in(build + ending) == JOB
    assert page_and_place(build) == (build, "") and job_in(build) is None


def test_another_anchor_is_no_job():
    assert job_in("https://gitlab.example.com/acme/trainer/-/pipelines/7#L12") is None
