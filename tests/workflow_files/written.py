"""Workflows from text."""

from textwrap import dedent

import yaml

from drci.workflow_files import FOLDER, Change, read_workflows

PATH = f"{FOLDER}/ci.yml"


def read_all(**files):
    contents = {f"{FOLDER}/{name}.yml": dedent(text).encode() for name, text in files.items()}
    return read_workflows(contents)


def read(text, **others):
    return read_all(ci=text, **others)[PATH]


def file_of(jobs=None, on="pull_request"):
    jobs = jobs or {"unit": {"steps": [{"run": "pytest"}]}}
    return yaml.safe_dump({"on": on, "jobs": jobs}, sort_keys=False)


def change(*files, base="main", head="fix", fork=False):
    return Change(7, base, head, fork, files or ("src/a.py",))


def ids(workflow, listed):
    return [job.id for job in workflow.jobs_named(listed)]
