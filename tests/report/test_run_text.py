"""What `drci run` prints of a cause that several cells share."""

from pathlib import Path

from drci.model import Category, Failure, Job, Provider, Status
from drci.report.run import run_text


def test_a_shared_cause_names_the_files_of_every_cell():
    def failed(name):
        failure = Failure(Category.BUILD_ERROR, "no header", name, "cause", files=(f"{name}.cu",))
        return Job(name, name, Provider.CELL, Status.FAILED, failures=(failure,))

    text = run_text([failed("a"), failed("b")], {"a": Path("a.log"), "b": Path("b.log")})

    assert text.count("no header") == 1
    assert "  file: a.cu\n  file: b.cu\n" in text
    assert "  cell: a\n  cell: b\n" in text
