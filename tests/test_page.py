"""The page in Chromium, with the shipped models."""

import csv
import shutil
import uuid
from pathlib import Path

import pytest
from gradio.utils import get_upload_folder
from playwright.sync_api import expect, sync_playwright

from empbot.chat.reply import Candidate, Reply
from empbot.web import readout

expect.set_options(timeout=90_000)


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

    context.route(lambda url: not url.startswith(server.url), refuse)

    def new_tab():
        tab = context.new_page()
        tab.goto(server.url)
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
    assert len(say(tab, "I am so scared of trying again.").split()) >= 2
    expect(tab.locator("#summary")).to_contain_text("Emotions sensed fear")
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


def open_at(open_tab, name):
    tab = open_tab()
    tab.set_viewport_size({"width": 800, "height": 900})
    tab.get_by_role("tab", name=name).click()
    return tab


def upload(tab, button, name, text):
    with tab.expect_file_chooser() as chooser:
        tab.get_by_role("button", name=button).click()
    chooser.value.set_files({"name": name, "mimeType": "text/plain", "buffer": text.encode()})


def test_the_score_tab_highlights_a_reply_and_scores_a_file(open_tab):
    tab = open_at(open_tab, "Score")
    tab.get_by_label("What was said").fill("My dog died.")
    tab.get_by_label("The reply to score").fill("I'm so sorry. <b>What</b> was he like?")
    tab.get_by_role("button", name="Score the reply").click()
    expect(tab.locator("#scores .reply")).to_have_text("I'm so sorry. <b>What</b> was he like?")
    expect(tab.locator("#scores mark.emotional_reactions").first).to_contain_text("sorry")

    name = f"{uuid.uuid4().hex}.csv"
    upload(tab, "Score a file", name, "system,reply\na,That must hurt.\nb,=So what?\n")
    with tab.expect_download() as download:
        tab.get_by_role("link", name="Download").click()
    rows = list(csv.DictReader(download.value.path().read_text("utf-8-sig").splitlines()))
    assert [row["system"] for row in rows] == ["a", "b"] and rows[1]["reply"] == "'=So what?"
    assert float(rows[0]["score"]) > float(rows[1]["score"])
    assert not list(Path(get_upload_folder()).rglob(name))


def test_the_conversation_tab_asks_for_the_helper_and_shows_the_report(open_tab):
    tab = open_at(open_tab, "Conversation")
    transcript = "Sam: I can't face work.\nAlex: Sam, you should just quit.\nSam: No.\nAlex: Okay."
    tab.get_by_label("A transcript").fill(transcript)
    tab.get_by_role("button", name="Assess the transcript").click()
    tab.get_by_role("radio", name="Alex").check()
    report = tab.frame_locator("#assessment iframe")
    expect(report.locator("mark.bad").first).to_have_text("you should")
    tab.get_by_label("Replace the speakers' names").check()
    expect(report.locator("body")).to_contain_text("[Speaker], you should")
    upload(tab, "Assess a file", "call.txt", "Client: I'm worn out.\nNurse: What happened?")
    expect(report.locator("body")).to_contain_text("What happened?")


def test_the_explain_tab_colours_words_and_states_its_limit(open_tab):
    tab = open_at(open_tab, "Explain")
    tab.get_by_label("The text to explain").fill("Thanks, <i>really</i>")
    tab.get_by_role("button", name="Explain the text").click()
    expect(tab.locator("#explanation h3")).to_contain_text("gratitude")
    expect(tab.locator("#explanation p").first).to_have_text("Thanks, <i>really</i>")
    tab.get_by_label("The text to explain").fill("word " * 2000)
    tab.get_by_role("button", name="Explain the text").click()
    expect(tab.locator("#explanation")).to_contain_text("the limit is 200 words")


def test_candidates_are_escaped():
    candidates = (Candidate("first", 0.9), Candidate("<script>", 0.1))
    html = readout.other_candidates(Reply("first", "generated", candidates=candidates))
    assert "&lt;script&gt;" in html and "first" not in html
