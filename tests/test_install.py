"""drci as its users install it: outside the checkout, from a wheel or from git."""

import json
import os
import subprocess
import sys
import zipfile
from importlib.metadata import distribution
from pathlib import Path

import pytest
import requests
from packaging.requirements import Requirement

from tests.harness import Served, summaries, summary, wait_for

ROOT = Path(__file__).parents[1]
ERROR = "torch.OutOfMemoryError: CUDA out of memory. Tried to allocate 2.00 GiB"


def wheel(folder):
    subprocess.run([sys.executable, "-m", "build", "--wheel", "-o", folder, ROOT], check=True)
    (built,) = folder.glob("*.whl")
    with zipfile.ZipFile(built) as archive:
        assert all(name.startswith("drci") for name in archive.namelist())
    return built.as_uri()


def repository(_):
    # After a package's name, an older pip takes a URL only if it has a host.
    return ROOT.as_uri().replace("file://", "git+file://localhost")


def needs_of(wanted):
    extras = [{"extra": extra} for extra in ("", *wanted.extras)]
    needs = map(Requirement, distribution(wanted.name).requires or ())
    return [each for each in needs if not each.marker or any(map(each.marker.evaluate, extras))]


def lend(requirements, folder):
    """Links our own copies of these packages, and of what they need, into the folder."""
    for wanted in requirements:
        package = distribution(wanted.name)
        for top in {file.parts[0] for file in package.files}:
            if not (folder / top).exists():
                (folder / top).symlink_to(package.locate_file(top))
        lend(needs_of(wanted), folder)


@pytest.mark.slow
@pytest.mark.timeout(1200)
@pytest.mark.parametrize("source", [wheel, repository])
def test_the_bot_works_without_torch_and_the_suite_with_the_extra(source, github, repo, tmp_path):
    programs, url = tmp_path / "venv/bin", source(tmp_path)
    subprocess.run([sys.executable, "-m", "venv", programs.parent], check=True)

    def install(name):
        options = ["--no-compile", "--constraint", ROOT / "constraints.txt"]
        argv = [programs / "pip", "install", *options, f"{name} @ {url}"]
        return subprocess.check_output(argv, text=True)

    def drci(*arguments, stdin=""):
        environment = {k: v for k, v in os.environ.items() if not k.startswith(("DRCI_", "PYTHON"))}
        options = {"cwd": tmp_path, "env": environment, "capture_output": True, "text": True}
        return subprocess.run([programs / "drci", *arguments], input=stdin, **options)

    # pip leaves alone what lies outside the environment, so our copies are safe.
    (packages,) = programs.parent.glob("lib/*/site-packages")
    (lent := tmp_path / "lent").mkdir()
    (packages / "lent.pth").write_text(str(lent))
    if source is repository:
        # Both sources declare the same packages, and fetching them once is proof enough.
        lend(needs_of(Requirement("drci")), lent)

    install("drci")
    assert not (packages / "torch").exists() and not (lent / "torch").exists()
    (failure,) = json.loads(drci("triage", "--format=json", "-", stdin=ERROR).stdout)["failures"]
    assert failure["category"] == "gpu_oom"
    with Served(github, tmp_path, program=[programs / "drci"]) as service:
        pr = repo.open_pull({"a.py": ""})
        pr.ci({"unit": ERROR})
        wait_for(lambda: summaries(pr))
        assert ERROR in summary(pr)
        assert repo.full_name in requests.get(service.url).text
    refusal = drci("run")
    (line,) = refusal.stderr.splitlines()
    assert (refusal.returncode, "kernels" in line) == (2, True)

    lend([Requirement("torch")], lent)  # It would take minutes to install.
    assert "already satisfied: torch" in install("drci[kernels]")
    ran = drci("run", "compression", "ranks=2", "--format=json")
    assert ran.returncode == 0, ran.stderr
    assert {cell["status"] for cell in json.loads(ran.stdout)["cells"]} == {"passed"}
