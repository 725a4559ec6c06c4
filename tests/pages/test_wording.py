"""Languages, overrides, and every kind of finding."""

from dataclasses import replace

import pytest
import requests

from drci.model import Cell, Job, Provider, Status
from drci.report.pages.html import render_page
from drci.report.samples import sample_calls
from drci.report.templates import BUILT_IN, environment
from tests.harness import wait_for
from tests.pages.stories import failing_pull, repository_page, text_of


def test_both_languages_have_the_same_phrases(tmp_path):
    (tmp_path / "pages").mkdir()
    (tmp_path / "pages/list.html").write_text(
        "{% for name, phrase in words.__dict__|dictsort if not name.startswith('_') %}"
        "{{ name }} {{ phrase|list if phrase is mapping else phrase.arguments|default('') }}\n"
        "{% endfor %}"
    )
    english, chinese = (render_page("list.html", each, tmp_path).html for each in ("en", "zh"))
    assert "sign_out" in english and english == chinese


def test_hindsight_has_the_same_phrases_in_both_languages():
    def keys(table):
        return {key: isinstance(each, dict) and keys(each) for key, each in table.items()}

    env = environment("en", None)
    english, chinese = (vars(env.get_template(f"hindsight/{x}.j2").module) for x in ("en", "zh"))
    assert "groups" in english and keys(english) == keys(chinese)


@pytest.mark.parametrize(("used", "other"), [("任务", "作业"), ("运维人员", "drci 的管理员")])
def test_in_chinese_a_thing_has_one_name(used, other):
    code = BUILT_IN.parents[1] / "drci"
    files = [*BUILT_IN.rglob("*.j2"), *code.rglob("*.toml")]
    assert any(used in file.read_text() for file in files)
    assert [file.name for file in files if other in file.read_text()] == []


@pytest.mark.parametrize("language", ["en", "zh"])
def test_the_sample_summaries_and_their_rerun_pages_render(github, start_drci, language):
    drci = start_drci(public=True)
    repo = github.create_repo("acme/trainer", {".github/drci.toml": f'languages = ["{language}"]'})
    drci.settle()
    # A page waits only briefly for the config, and is in English without it.
    wait_for(lambda: f'lang="{language}' in repository_page(drci, repo).text)
    pulls = drci.bot.store.of(repo.id).pulls
    summaries = [values["summary"] for name, values in sample_calls() if name == "summary.md.j2"]
    assert any(summary and summary.findings for summary in summaries)
    for summary in filter(None, summaries):
        pulls.save(summary.pull)
        pulls.save_summary(summary)
        address = f"{drci.url}/repos/{repo.id}/pulls/{summary.pull.number}"
        page = requests.get(address)
        assert f'lang="{language}' in page.text
        assert page.text.count('class="card finding"') == len(summary.findings)
        assert "**" not in text_of(page) and "<details" not in text_of(page)
        for finding in summary.findings:
            rerun = requests.get(f"{address}/rerun/{finding.id}?sha={summary.pull.head_sha}")
            assert rerun.status_code == (200 if summary.pull.open else 409)


def test_an_operator_changes_a_phrase_and_a_broken_page_falls_back(start_drci, tmp_path):
    folder = tmp_path / "templates/pages"
    folder.mkdir(parents=True)
    (folder / "en.j2").write_text('{% set repositories = "Our projects" %}')
    (folder / "message.html").write_text("{{ no_such_value }}")
    drci = start_drci(templates_dir=folder.parent)
    assert text_of(requests.get(drci.url)).startswith("Our projects When CI is red")
    chinese = requests.get(f"{drci.url}/x", headers={"Accept-Language": "zh-CN,en;q=0.8"})
    assert text_of(chinese).startswith("找不到页面")


def test_an_operator_changes_one_phrase_of_hindsight(github, start_drci, tmp_path):
    (tmp_path / "templates/hindsight").mkdir(parents=True)
    (tmp_path / "templates/hindsight/en.j2").write_text('{% set heading = "Looking back" %}')
    drci = start_drci(templates_dir=tmp_path / "templates", public=True)
    failing_pull(drci, repo := github.create_repo("acme/trainer"), None)
    page = text_of(requests.get(f"{drci.url}/repos/{repo.id}"))
    assert "Looking back What drci said of merged pull requests" in page


@pytest.mark.parametrize(("status", "said"), [(Status.PASSED, True), (Status.NOT_RUN, False)])
def test_only_a_cell_that_ran_is_said_to_have_run_on_cpu(drci, repo, status, said):
    pr, _ = failing_pull(drci, repo, None)
    data = drci.bot.store.of(repo.id)
    cell = Job("cell-1", "sums", Provider.CELL, status, pr.head, cell=Cell("sums"), on_cpu=True)
    data.jobs.add(cell)
    data.pulls.save_summary(replace(data.pulls.summary(pr.number), jobs=(cell,)))
    for path in (f"pulls/{pr.number}", f"jobs/{cell.key}"):
        assert ("ran on CPU" in requests.get(f"{drci.url}/repos/{repo.id}/{path}").text) == said
