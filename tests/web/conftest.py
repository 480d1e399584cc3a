import pytest
from playwright.sync_api import expect, sync_playwright

expect.set_options(timeout=60_000)


# Not for the whole session: while Playwright runs, its thread has an event loop, which other tests would meet.
@pytest.fixture(scope="module")
def browser(chromium):
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium)


@pytest.fixture
def page(browser, api):
    """A test fails if a script throws, breaks the content security policy or asks another host for anything."""
    faults = []
    with browser.new_context(base_url=str(api.base_url), viewport={"width": 1280, "height": 800}) as context:
        page = context.new_page()
        page.set_default_timeout(60_000)
        page.on("pageerror", faults.append)
        page.on("console", lambda line: "Content Security Policy" in line.text and faults.append(line.text))
        page.on("request", lambda sent: "//127.0.0.1:" in sent.url or faults.append(sent.url))
        page.on("dialog", lambda dialog: dialog.accept() if dialog.type == "confirm" else faults.append(dialog))
        yield page
    assert faults == []


@pytest.fixture
def show(page, api):
    """Submits a request and opens its fit."""

    def show(request):
        fit_id = api.submit(request)
        page.goto(f"/#/fits/{fit_id}")
        return fit_id

    return show
