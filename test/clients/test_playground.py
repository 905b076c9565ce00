"""The playground, in Chromium."""

import shutil
from collections.abc import Iterator

import pytest
from conftest import Server
from playwright.sync_api import Browser, Page, expect, sync_playwright

expect.set_options(timeout=60_000)


@pytest.fixture(scope="module")
def browser() -> Iterator[Browser]:
    quiet = ["--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-component-update"]
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=shutil.which("chromium"), args=quiet)


@pytest.fixture
def page(browser: Browser, server: Server) -> Iterator[Page]:
    """Fails its test on a script's error, a dialog, a breach of the content policy or a request to another server."""
    page = browser.new_page()
    faults: list[object] = []
    page.on("pageerror", lambda error: faults.append(error))
    page.on("dialog", lambda dialog: faults.append(dialog))
    page.on("console", lambda message: faults.append(message.text) if "Policy" in message.text else None)
    page.on("request", lambda request: None if request.url.startswith(server.url) else faults.append(request.url))
    page.goto(server.url)
    page.get_by_label("Token").fill(server.token)
    yield page
    page.close()
    assert faults == []


def link(page: Page, text: str) -> None:
    page.get_by_label("Text", exact=True).fill(text)
    page.keyboard.press("Control+Enter")


def test_by_keyboard_alone(page: Page) -> None:
    link(page, "🎉🎉 Marie Curie left Warsaw for Paris, the capital of France.")
    expect(page.locator("mark.linked")).to_have_text(["Marie Curie", "Warsaw", "Paris"])
    for key in ["Tab"] * 5 + ["ArrowRight", "ArrowRight", "Enter"]:
        page.keyboard.press(key)
    expect(page.locator("#name")).to_have_text("Paris")
    expect(page.locator("#candidates li").first).to_contain_text("capital of France")
    expect(page.locator("#candidates li").first.locator(".tags")).to_contain_text("name")
    expect(page.locator("#candidates")).to_contain_text("prince of Troy")
    for key in ["Shift+Tab", "End"]:
        page.keyboard.press(key)
    expect(page.locator("#threshold-value")).to_have_text("1.00")
    expect(page.locator("#verdict")).to_contain_text("Below the threshold")
    page.keyboard.press("Escape")
    expect(page.locator("#mention")).to_be_hidden()
    expect(page.locator("mark", has_text="Paris")).to_be_focused()


def test_each_paragraph_has_its_own_direction(page: Page) -> None:
    link(page, "From Lima to Warsaw.\nسافرت من نيروبي إلى لاغوس.")
    page.get_by_label("Threshold").fill("0.01")
    lima, warsaw, nairobi, lagos = (page.locator("mark", has_text=name).bounding_box()["x"] for name in ["Lima", "Warsaw", "نيروبي", "لاغوس"])
    assert lima < warsaw < lagos < nairobi


def test_text_stays_text(page: Page) -> None:
    text = "<script>alert(1)</script> <img src=x onerror=alert(1)> &amp; Marie Curie admired Ada Lovelace."
    link(page, text)
    page.locator("mark", has_text="Ada Lovelace").click()
    best = page.locator("#candidates li").first
    expect(page.locator("#marked")).to_have_text(text)
    expect(best).to_contain_text("<img src=x onerror=alert(1)> English mathematician")
    expect(page.locator("main img, main script, a[href^=javascript]")).to_have_count(0)
    page.locator("mark", has_text="Marie Curie").click()
    expect(best.get_by_role("link")).to_have_attribute("href", "https://www.wikidata.org/wiki/Q7186")


def test_on_a_phone(page: Page) -> None:
    page.set_viewport_size({"width": 320, "height": 600})
    link(page, "w" * 200 + " I live in Lima.")
    mark = page.locator("mark", has_text="Lima")
    mark.click()
    expect(page.locator("#candidates li").first).to_be_in_viewport()
    assert 0 < mark.bounding_box()["y"] < page.locator("#detail").bounding_box()["y"]
    assert page.evaluate("document.documentElement.scrollWidth") == 320


def test_a_missing_token_is_asked_for(page: Page) -> None:
    page.get_by_label("Token").clear()
    link(page, "Lima")
    expect(page.get_by_role("alert")).to_contain_text("needs a token")
    expect(page.get_by_label("Token")).to_be_focused()


def test_a_page_of_another_origin_cannot_use_an_open_face(browser: Browser, server: Server) -> None:
    page, address = browser.new_page(), f"{server.url}/annotate?text=Lima"
    page.goto(server.url.replace("127.0.0.1", "localhost") + "/healthz")
    assert page.evaluate("address => fetch(address).then(() => 'read', () => 'kept out')", address) == "kept out"
    with page.expect_response(address) as followed:
        page.evaluate("address => { location = address }", address)
    assert followed.value.status == 403
