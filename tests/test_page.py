"""The chat page in Chromium, with the shipped models."""

import shutil
from pathlib import Path

import httpx
import pytest
from playwright.sync_api import expect, sync_playwright

from empbot import EmpbotError
from empbot.chat.reply import Candidate, Reply
from empbot.web import readout
from empbot.web.server import serve

expect.set_options(timeout=90_000)


@pytest.fixture(scope="module")
def server(bot):
    running = serve(bot, candidates=4)
    yield running
    running.close()


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:
        path = shutil.which("chromium") or playwright.chromium.executable_path
        if not Path(path).exists():
            pytest.skip("no Chromium; install it, or run `playwright install chromium`")
        yield playwright.chromium.launch(executable_path=path)


@pytest.fixture
def open_tab(browser, server):
    """Opens tabs that cannot reach the outside, and fails if the page tries to."""
    context = browser.new_context(viewport={"width": 375, "height": 740})
    outside = []

    def refuse(route):
        outside.append(route.request.url)
        route.abort()

    context.route(lambda url: not url.startswith(server.local_url), refuse)

    def new_tab():
        tab = context.new_page()
        tab.goto(server.local_url)
        return tab

    yield new_tab
    context.close()
    assert outside == []


def say(tab, text):
    replies = tab.get_by_test_id("bot")
    tab.get_by_label("Your message").wait_for()
    before = replies.count()
    tab.get_by_label("Your message").fill(text)
    tab.get_by_role("button", name="Send").click()
    expect(replies).to_have_count(before + 1)
    return replies.last.inner_text()


def test_a_two_turn_chat_then_retry_and_clear(open_tab):
    tab = open_tab()
    expect(tab.get_by_text("software, not a therapist")).to_be_visible()
    tab.get_by_text("I failed my driving test today.").click()
    expect(tab.locator("#summary")).to_contain_text("Sentiment sensed negative")
    assert len(say(tab, "I froze at the roundabout and I feel stupid.").split()) >= 2
    expect(tab.locator("#summary meter")).to_be_visible()
    expect(tab.locator("#candidates li").first).to_be_hidden()
    tab.get_by_text("Other replies it considered").click()
    expect(tab.locator("#candidates li").first).to_be_visible()
    assert tab.evaluate("document.documentElement.scrollWidth <= innerWidth")

    tab.get_by_role("button", name="Retry").click()
    expect(tab.get_by_test_id("bot")).to_have_count(1)
    expect(tab.get_by_test_id("bot")).to_have_count(2)
    expect(tab.get_by_test_id("user")).to_have_count(2)
    tab.locator("#actions").get_by_role("button", name="Clear").click()
    expect(tab.get_by_test_id("user")).to_have_count(0)
    expect(tab.locator("#summary meter")).to_have_count(0)


def test_markup_shows_and_is_saved_as_typed_and_nothing_is_kept_in_the_browser(open_tab):
    tab = open_tab()
    typed = "<b>are you a bot</b>? *sigh* $$x$$ &amp; <img src=x> # `a`"
    say(tab, typed)
    assert tab.get_by_test_id("user").inner_text().strip() == typed
    assert "sigh" not in tab.evaluate("JSON.stringify([localStorage, sessionStorage])")
    with tab.expect_download() as download:
        tab.get_by_role("button", name="Save").click()
    assert download.value.path().read_text("utf-8").startswith(f"User: {typed}\nAssistant: I'm")


def test_two_tabs_never_share_a_history(open_tab):
    first, second = open_tab(), open_tab()
    assert "988" in say(first, "I want to die")
    assert "988" not in say(second, "Are you a bot?")
    expect(second.get_by_test_id("user")).to_have_count(1)
    assert "988" in say(first, "Are you a bot?")


def test_the_server_is_private_and_bounded(server):
    assert server.local_url.startswith("http://127.0.0.1:")
    config = httpx.get(f"{server.local_url}config", trust_env=False).json()
    assert not (config["analytics_enabled"] or config["run_history"] or server.share)
    assert server._queue.max_size
    upload = {"files": ("a.txt", b"some bytes")}
    sent = httpx.post(f"{server.local_url}gradio_api/upload", files=upload, trust_env=False)
    assert sent.status_code == 413


def test_a_port_in_use_is_a_clear_error(bot, server):
    with pytest.raises(EmpbotError, match="try another --host or --port"):
        serve(bot, port=server.server_port)


def test_candidates_are_escaped():
    candidates = (Candidate("first", 0.9), Candidate("<script>", 0.1))
    html = readout.other_candidates(Reply("first", "generated", candidates=candidates))
    assert "&lt;script&gt;" in html and "first" not in html
