import pytest

from tests.hindsight.stories import Project


@pytest.fixture
def project(github, drci):
    """Its base passes."""
    project = Project(github, drci)
    project.on_main()
    return project
