"""A replay's HTML in Chromium."""

import pytest
from playwright.sync_api import expect

from drci.report.replay import render
from tests.hindsight.stories import BUG, OTHER
from tests.pages.chromium import LOWEST_CONTRAST, PHONE, browser, page

__all__ = ["browser", "page"]

HOSTILE = '"><img src=x onerror=document.title=1></pre><script>document.title=1</script>' + "w" * 20


@pytest.mark.parametrize("scheme", ["light", "dark"])
def test_the_page_stands_alone_fits_a_phone_and_keeps_text_as_text(project, page, tmp_path, scheme):
    project.repo.ci({HOSTILE: None})
    blamed = project.open(title=HOSTILE)
    blamed.ci({HOSTILE: BUG + HOSTILE})
    project.close(blamed)
    project.repo.ci({HOSTILE: None, "unit": None})
    revert = project.repo.revert(project.merge(OTHER, None))
    project.close(project.open(BUG, BUG, BUG, labels=["big"], minutes=30), "close")
    unknown = project.open()
    unknown.ci({"gpu": BUG})
    project.close(unknown, "close")
    file = tmp_path / "replay.html"
    file.write_text(render(project.review(left_out={9: HOSTILE}), "html"), encoding="utf-8")

    page.set_viewport_size(PHONE)
    page.emulate_media(color_scheme=scheme)
    page.goto(file.as_uri())
    assert page.title() == "Replay of acme/trainer · drci"
    assert page.locator("script, img").count() == 0
    assert page.evaluate("document.documentElement.scrollWidth") <= PHONE["width"]
    assert page.evaluate(LOWEST_CONTRAST) >= 4.5

    calls = page.locator("#wrong-calls")
    expect(calls.get_by_role("heading", level=3)).to_have_text(
        ["Excuses that hindsight refutes", "Blame that hindsight refutes"]
    )
    expect(calls.get_by_role("link", name=HOSTILE)).to_have_attribute("href", blamed.html_url)
    assert calls.get_by_role("link", name="Revert").get_attribute("href").endswith(revert)
    expect(page.locator("#roles pre")).to_contain_text(HOSTILE)
    expect(page.locator("#reruns tr")).to_contain_text("4.0 GPU-h")
    expect(page.get_by_role("link", name="#2 Change 2: unrelated, see hindsight")).to_be_visible()
    bars = page.locator("#answers td rect:not(.track)")
    widths = sorted(bar.bounding_box()["width"] for bar in bars.all())
    assert widths == pytest.approx([widths[0], widths[0], 2 * widths[0]], rel=0.01)
