"""Chromium, and what is measured in it."""

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.pages.stories import NO_NETWORK_OF_ITS_OWN
from tests.programs import need

PHONE = {"width": 360, "height": 740}
# The lowest WCAG contrast of any text on the page.
LOWEST_CONTRAST = """() => {
  const light = colour => colour.match(/[\\d.]+/g).slice(0, 3)
    .map(c => c <= 10 ? c / 3294 : ((c / 255 + 0.055) / 1.055) ** 2.4)
    .reduce((sum, c, i) => sum + c * [0.2126, 0.7152, 0.0722][i], 0.05);
  const behind = e => getComputedStyle(e).backgroundColor == "rgba(0, 0, 0, 0)"
    ? behind(e.parentElement) : getComputedStyle(e).backgroundColor;
  return Math.min(...[...document.querySelectorAll("body *")]
    .filter(e => [...e.childNodes].some(node => node.nodeType == 3 && node.data.trim()))
    .map(e => light(getComputedStyle(e).color) / light(behind(e)))
    .map(ratio => Math.max(ratio, 1 / ratio)));
}"""


@pytest.fixture(scope="module")
def browser():
    program = need("chromium")
    expect.set_options(timeout=60_000)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program, args=NO_NETWORK_OF_ITS_OWN)


@pytest.fixture
def page(browser):
    """Fails the test when the CSP has to block something, or a page loads anything more."""
    with browser.new_context() as context:
        page, problems = context.new_page(), []
        page.on("console", lambda m: "Security Policy" in m.text and problems.append(m.text))
        page.on("request", lambda r: r.is_navigation_request() or problems.append(r.url))
        yield page
    assert not problems, problems
