"""`drci triage` as a person runs it, but in this process."""

import json
import os
import subprocess

from click.testing import CliRunner

from drci.cli import main


def run(*args, stdin=None):
    return CliRunner().invoke(main, [str(arg) for arg in args], input=stdin, catch_exceptions=False)


def triage(path, *options):
    return json.loads(run("triage", "--format", "json", *options, path).stdout)


def saved(folder, content, name="job.log"):
    path = folder / name
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    return path


def failures(folder, content, *options):
    return triage(saved(folder, content), *options)["failures"]


def output(folder, *command):
    environment = {**os.environ, "PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1", "LC_ALL": "C"}
    return subprocess.run(
        command, cwd=folder, env=environment, stdout=subprocess.PIPE, stderr=subprocess.STDOUT
    ).stdout
