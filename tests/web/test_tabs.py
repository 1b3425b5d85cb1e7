"""The Score, Conversation and Explain tabs in Chromium, with the shipped models."""

import ast
import csv
import gc
import io
import json
import re
import shutil
import threading
from dataclasses import fields
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest
from conftest import ROOT
from gradio.state_holder import StateHolder
from gradio.utils import get_upload_folder
from openpyxl import Workbook, load_workbook
from playwright.sync_api import expect, sync_playwright

from empbot.formats.options import ReadOptions
from empbot.web import files
from empbot.web.choices import Choices
from empbot.web.column_choice import Columns, chosen_columns, found_columns
from empbot.web.controls import in_page_terms
from empbot.web.guards import UPLOAD_BYTES

PATIENCE = 90
expect.set_options(timeout=PATIENCE * 1000)

MARKUP = "<b>What</b> was he like? ${1+1} {{x}} &amp;"
UNNAMED = """Item,team,Message,Bot said
1,day,The night shifts are wearing me out.,You sound drained. What is the hardest part?
2,night,My dog died last week.,=Get over it.
"""
SYSTEMS = """prompt,Old bot,New bot
My dog died.,Get over it already.,I'm so sorry. What was he like?
I failed my exam.,That is your own fault.,
"""
NAMED = "Sam: I can't face work.\nAlex: Sam, you should just quit.\nSam: No.\nAlex: Okay."
ROLES = "Client: I'm worn out.\nNurse: What happened?"
CALLS = """call,speaker,text
1,Ann,I lost my keys.
1,Bo,How annoying for you.
2,Cy,I lost my job.
2,Di,You should have worked harder.
"""


@pytest.fixture(scope="module")
def two_tabs(server):
    """Loading the page is slow, so tests share it. Each starts with a new text or file."""
    with sync_playwright() as playwright:
        path = shutil.which("chromium") or playwright.chromium.executable_path
        if not Path(path).exists():
            pytest.skip("no Chromium; install it, or run `playwright install chromium`")
        browser = playwright.chromium.launch(executable_path=path)
        tabs = [browser.new_page(viewport={"width": 800, "height": 900}) for _ in range(2)]
        for tab in tabs:
            tab.set_default_timeout(PATIENCE * 1000)
            tab.goto(server.url)
        yield tabs


class Panel:
    """A tab's file picker, its form and its result."""

    def __init__(self, tab, title):
        tab.get_by_role("tab", name=title).click()
        name = {"Score": "score", "Conversation": "assess"}[title]
        self.tab = tab
        self.form, self.result = tab.locator(f"#{name}-file"), tab.locator(f"#{name}-result")

    def send(self, content, name="table.csv"):
        buffer = content.encode() if isinstance(content, str) else content
        file = {"name": name, "mimeType": "application/octet-stream", "buffer": buffer}
        self.form.locator("input[type=file]").set_input_files(file)

    def upload(self, content, name="table.csv"):
        self._then_wait(lambda: self.send(content, name))

    def choose(self, label, value):
        self._then_wait(lambda: self.control(label).select_option(value))

    def tick(self, label):
        self._then_wait(self.control(label).click)

    def paste(self, text):
        self.tab.get_by_label("A transcript", exact=True).fill(text)
        self._then_wait(self.tab.get_by_role("button", name="Assess the transcript").click)

    def _then_wait(self, act):
        form = self.form.locator("form")
        before = form.get_attribute("data-number") if form.count() else "0"
        act()
        expect(form).not_to_have_attribute("data-number", before)
        expect(self.form.locator(".working").or_(self.result.locator(".working"))).to_have_count(0)

    def control(self, label):
        return self.form.get_by_label(label, exact=True)

    def download(self):
        with self.tab.expect_download() as download:
            self.result.get_by_role("link", name="Download").click()
        return download.value.path().read_bytes()

    def rows(self):
        return list(csv.DictReader(self.download().decode("utf-8-sig").splitlines()))


@pytest.fixture
def score(two_tabs):
    return Panel(two_tabs[0], "Score")


@pytest.fixture
def assess(two_tabs):
    return Panel(two_tabs[0], "Conversation")


def test_a_typed_reply_stays_text_and_its_scale_fit_and_tags_are_explained(score):
    tab, shown = score.tab, score.tab.locator("#scores")
    tab.get_by_label("What was said").fill("My dog died.")
    tab.get_by_label("The reply to score").fill(
        typed := f"I'm so sorry, that must be heartbreaking. {MARKUP}"
    )
    tab.get_by_role("button", name="Score the reply").click()
    expect(shown.locator(".said")).to_have_text(typed)
    expect(shown.locator("mark.emotional_reactions").first).to_contain_text("sorry")
    tags = [tag.partition(" (")[0] for tag in shown.locator(".verdict .chip").all_inner_texts()]
    assert tags and {"score", "fit", *tags} == {*shown.locator("dt").all_inner_texts()}


def test_an_unnamed_reply_column_is_shown_as_a_guess_and_each_change_reruns(score):
    score.upload(UNNAMED)
    expect(score.form).to_contain_text("took “Bot said” to answer “Message”")
    expect(score.form.locator(".preview th")).to_have_text(
        ["Message context", "Bot said reply", "Item", "team"]
    )
    expect(score.result.locator(".said").last).to_have_text("=Get over it.")
    kind, curt = score.rows()
    assert curt["Bot said"] == "'=Get over it." and float(kind["score"]) > float(curt["score"])

    score.choose("Group by", "team")
    expect(score.result.locator("[scope=row]")).to_have_text(["day", "night", "All replies"])
    score.choose("Context column", "")
    assert [row["fit"] for row in score.rows()] == ["", ""]
    score.choose("Reply column", "Message")
    expect(score.result.locator(".said").last).to_have_text("My dog died last week.")
    expect(score.control("Group by")).to_have_value("team")


def test_a_column_for_each_system_compares_them(score):
    score.upload(SYSTEMS)
    expect(score.result.locator("[scope=row]")).to_have_text(["New bot", "Old bot"])
    expect(score.form.locator(".notes")).to_contain_text("table.csv, line 3: skipped: empty reply")
    rows = score.rows()
    assert [(row["id"], row["reply column"], bool(row["score"])) for row in rows] == [
        ("1", "Old bot", True), ("1", "New bot", True), ("2", "Old bot", True),
        ("2", "New bot", False),
    ]  # fmt: skip
    score.tick("New bot")
    expect(score.result.locator("[scope=row]")).to_have_text(["All replies"])


def test_choosing_a_speaker_column_reads_turns_and_compares_the_helpers(score):
    score.upload(CALLS.replace("speaker", "handle"))
    score.choose("Speaker column", "handle")
    expect(score.result).to_contain_text("Pick the helper")
    score.tick("Bo")
    score.tick("Di")
    expect(score.result.locator("[scope=row]")).to_have_text(["Bo", "Di", "All replies"])
    assert [row["context"] for row in score.rows()] == ["I lost my keys.", "I lost my job."]


def test_another_sheet_can_be_chosen_and_a_workbook_comes_back_as_one(score):
    book, saved = Workbook(), io.BytesIO()
    for row in (["context", "reply"], ["Hi", "Hello there."]):
        book.active.append(row)
    book.create_sheet("May")
    for row in (["Asked", "Told"], ["Where is my parcel now?", "It is on its way."]):
        book["May"].append(row)
    book.save(saved)
    score.upload(saved.getvalue(), "book.xlsx")
    expect(score.form.locator(".notes")).to_contain_text("“Sheet” menu")
    score.choose("Sheet", "May")
    assert load_workbook(io.BytesIO(score.download())).active["B2"].value == "It is on its way."


def test_a_bad_row_names_the_control_that_skips_it(score):
    score.upload('{"reply": "Poor you."}\n{"reply": \n{"reply": "Oh no."}\n', "<i>--sheet.jsonl")
    expect(score.form.get_by_role("alert")).to_contain_text("<i>--sheet.jsonl, line 2")
    expect(score.form.get_by_role("alert")).to_contain_text("“Skip bad rows” box")
    expect(score.result).to_be_empty()
    score.tick("Skip bad rows")
    expect(score.result.locator(".said")).to_have_text(["Poor you.", "Oh no."])


def test_an_encoding_can_be_chosen(score):
    score.upload("context,reply\nHi,Hello Жанна.\n".encode("cp1251"))
    if not score.control("Encoding").is_visible():
        score.form.get_by_text("More ways to read it").click()
    score.choose("Encoding", "cp1251")
    expect(score.result.locator(".said")).to_have_text("Hello Жанна.")


def test_files_over_the_limits_are_refused(score, monkeypatch, tmp_path):
    (big := tmp_path / "big.csv").write_bytes(b"x" * (UPLOAD_BYTES + 1))
    score.form.locator("input[type=file]").set_input_files(big)
    expect(score.form.locator(".status")).to_contain_text("big.csv is over the page's limit")
    monkeypatch.setattr(files, "MOST_REPLIES", 2)
    score.upload(SYSTEMS)
    expect(score.form.get_by_role("alert")).to_contain_text("takes 2 replies at a time")


def test_a_lost_upload_is_reported_and_the_next_change_sends_it_again(score):
    score.upload(UNNAMED)
    score.tab.route("**/upload*", lambda route: route.abort(), times=1)
    score.control("Group by").select_option("team")
    expect(score.form.locator(".status")).to_contain_text("The server did not answer")
    score.choose("Download as", "jsonl")
    expect(score.result.locator("[scope=row]")).to_have_text(["day", "night", "All replies"])
    assert json.loads(score.download().splitlines()[0])["team"] == "day"


def test_two_uploads_of_one_file_at_once_both_work_and_leave_nothing(two_tabs, monkeypatch):
    both_arrived, take, tokens = threading.Barrier(2, timeout=PATIENCE), files.Upload.take, []

    def take_together(name, token):
        tokens.append(token)
        both_arrived.wait()
        return take(name, token)

    monkeypatch.setattr(files.Upload, "take", take_together)
    panels = [Panel(tab, "Score") for tab in two_tabs]
    for panel in panels:
        panel.send("reply\nWe are twins.\n")
    for panel in panels:
        expect(panel.result.locator(".said")).to_have_text(["We are twins."])
    assert not [path for token in tokens for path in Path(get_upload_folder()).rglob(token)]


def test_a_change_overtakes_a_slow_run_and_nothing_is_scored_twice(score, critic, monkeypatch):
    go_on, score_many, asked = threading.Event(), critic.score_many, []

    def slowly(replies, contexts):
        asked.extend(replies)
        go_on.wait(PATIENCE)
        return score_many(replies, contexts)

    monkeypatch.setattr(critic, "score_many", slowly)
    score.send("team,reply,draft\na,Slow one.,Quick one.\n", "slow.csv")
    expect(score.result).to_contain_text("0 of 1 replies done")
    score.control("Reply column").select_option("draft")
    expect(score.form.locator(".preview th").first).to_have_text("draft reply")
    go_on.set()
    expect(score.result.locator(".said")).to_have_text(["Quick one."])
    score.choose("Group by", "team")
    expect(score.result.locator("[scope=row]")).to_have_text(["a"])
    assert asked == ["Slow one.", "Quick one."]


def test_the_helper_picker_follows_each_transcript(assess):
    assess.paste(NAMED)
    expect(assess.result).to_contain_text("Pick the helper")
    assess.tick("Alex")
    expect(assess.result.locator("mark.bad").first).to_have_text("Sam, you should just quit.")
    expect(assess.result).to_contain_text("Turns that say back what the speaker means")

    assess.paste(NAMED.replace("Sam:", "Jo:").replace("Alex:", "Sam:"))
    expect(assess.form.locator("[name=helper]:checked")).to_have_count(0)
    assess.tick("Sam")
    expect(assess.result.locator(".turn.directs small").first).to_contain_text("Sam")

    assess.upload(f"{ROLES} {MARKUP}", "call.txt")
    expect(assess.form.locator(".preview td").last).to_contain_text(MARKUP)
    expect(assess.control("Nurse")).to_be_checked()
    assess.tick("Client")
    expect(assess.result.locator(".turn.speaker").last).to_contain_text(MARKUP)


def test_the_picker_lists_the_helpers_of_every_conversation(assess):
    assess.upload(CALLS)
    expect(assess.form.locator(".chips label")).to_have_text(["Ann", "Bo", "Cy", "Di"])
    assess.tick("Bo")
    expect(assess.form.locator(".notes")).to_contain_text("without that helper")
    assess.tick("Di")
    expect(assess.result.locator("#comparison tr")).to_have_count(3)


def test_options_still_work_once_the_server_has_forgotten_the_visit(assess):
    assess.paste(NAMED)
    assess.tick("Alex")
    holders = [each for each in gc.get_objects() if type(each) is StateHolder]
    states = [state.state_data for each in holders for state in each.session_data.values()]
    assert any(states)
    for state in states:
        state.clear()
    assess.tick("Replace the speakers' names in the report")
    expect(assess.result).to_contain_text("[Speaker], you should")
    assert b"Alex" not in assess.download()
    assess.tick("Replace the speakers' names in the report")
    expect(assess.result).to_contain_text("Sam, you should")


def explain(tab, text, *options):
    tab.get_by_role("tab", name="Explain").click()
    tab.get_by_label("The text to explain").fill(text)
    for option in options:
        tab.get_by_role("radio", name=option).check()
    tab.get_by_role("button", name="Explain the text").click()
    return tab.locator("#explanation")


def test_an_emotion_is_explained_within_a_limit(two_tabs):
    shown = explain(two_tabs[0], "Thanks, <i>really</i>", "Emotion", "SHAP")
    expect(shown.locator("h3")).to_contain_text("gratitude")
    expect(shown.locator(".said")).to_have_text("Thanks, <i>really</i>")
    expect(explain(two_tabs[0], "word " * 2000)).to_contain_text("the limit is 200 words")


def test_empathy_reads_as_a_score_and_offers_only_methods_that_work(two_tabs):
    shown = explain(two_tabs[0], "Stop whining.", "Emotion", "Language model", "Empathy")
    expect(shown.locator("h3")).to_have_text(re.compile(r"score 0\.[01]\d out of 1: low empathy"))
    expect(two_tabs[0].get_by_role("radio", name="Language model")).to_have_count(0)
    expect(two_tabs[0].get_by_label("What it answers")).to_be_visible()


@pytest.fixture
def slow_endpoint(monkeypatch):
    """Answers at once, unless the text has the word "slow". Gives an event for that arriving."""
    arrived, finished = threading.Event(), threading.Event()

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            if b"slow" in self.rfile.read(int(self.headers["Content-Length"])):
                arrived.set()
                finished.wait()
            self.send_response(200)
            self.end_headers()
            message = {"content": "Emotions: joy\nReason: It says so."}
            self.wfile.write(json.dumps({"choices": [{"message": message}]}).encode())

    endpoint = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
    threading.Thread(target=endpoint.serve_forever, args=(0.01,)).start()
    monkeypatch.setenv("EMPBOT_LLM_URL", f"http://127.0.0.1:{endpoint.server_port}/v1")
    monkeypatch.setenv("EMPBOT_LLM", "m")
    monkeypatch.setenv("NO_PROXY", "127.0.0.1")
    yield arrived
    finished.set()
    endpoint.shutdown()
    endpoint.server_close()


def test_a_slow_endpoint_blocks_nobody(two_tabs, slow_endpoint):
    waiting, other = two_tabs
    expect(explain(waiting, "slow", "Emotion", "Language model")).to_contain_text("Working")
    assert slow_endpoint.wait(PATIENCE)
    expect(explain(other, "Hooray", "Emotion", "Language model")).to_contain_text("It says so.")
    expect(explain(other, "Thank you", "LIME")).to_contain_text("gratitude")
    expect(waiting.locator("#explanation")).to_contain_text("Working")
    expect(explain(waiting, "Thank you", "SHAP")).to_contain_text("gratitude")


FAINT_TEXT = """() => {
    const parts = (colour) => colour.match(/[\\d.]+/g).map(Number);
    const light = (colour) => parts(colour).slice(0, 3).map((part) => part / 255)
        .map((part) => part <= 0.04045 ? part / 12.92 : ((part + 0.055) / 1.055) ** 2.4)
        .reduce((sum, part, at) => sum + part * [0.2126, 0.7152, 0.0722][at], 0.05);
    const behind = (node) => {
        const colour = node ? getComputedStyle(node).backgroundColor : "rgb(255, 255, 255)";
        return parts(colour)[3] === 0 ? behind(node.parentElement) : colour;
    };
    return [...document.querySelectorAll(".tool *")].filter((node) => {
        const hasText = [...node.childNodes].some((each) => each.data?.trim());
        const ratio = light(getComputedStyle(node).color) / light(behind(node));
        return hasText && node.checkVisibility() && Math.max(ratio, 1 / ratio) < 4.5;
    }).map((node) => node.outerHTML.slice(0, 80));
}"""


@pytest.mark.parametrize(("title", "content"), [("Score", SYSTEMS), ("Conversation", ROLES)])
def test_results_are_legible_light_and_dark_and_fit_a_phone(two_tabs, title, content):
    tab = two_tabs[1]
    tab.set_viewport_size({"width": 800, "height": 900})
    Panel(tab, title).upload(content)
    tab.set_viewport_size({"width": 360, "height": 740})
    tab.add_style_tag(content="* { transition: none !important; }")
    for _ in ("dark", "light"):
        tab.evaluate("document.body.classList.toggle('dark')")
        assert tab.evaluate(FAINT_TEXT) == []
    tab.wait_for_function("document.documentElement.scrollWidth <= innerWidth")
    tab.set_viewport_size({"width": 800, "height": 900})


def test_every_flag_that_a_message_can_name_has_other_words():
    flags = {f"--{option.name.replace('_', '-')}" for option in fields(ReadOptions)}
    for place in ("formats/", "scoring/", "assessing/", "explaining/", "report/", "storage/"):
        for path in [*(ROOT / "empbot" / place).rglob("*.py"), ROOT / "empbot/models/endpoint.py"]:
            for node in ast.walk(ast.parse(path.read_bytes())):
                if isinstance(node, ast.Constant) and isinstance(node.value, str):
                    flags.update(re.findall(r"(?<![\w-])--[a-z]+(?:-[a-z]+)*", node.value))
    assert {"--by", "--llm", "--helper"} <= flags
    assert [flag for flag in flags if "--" in in_page_terms(f"the file's fault; use {flag}")] == []


def test_a_message_never_points_to_a_picker_that_is_not_there():
    assert in_page_terms("give --helper", has_speakers=False) == "Use the “Speaker column” menu"


def test_what_a_message_quotes_from_the_file_is_not_reworded():
    message = in_page_terms("""the helper's name is not '--sheet' or "it's --by"; use --helper""")
    assert (
        message == """The helper's name is not '--sheet' or "it's --by"; use the “Helper” picker"""
    )


@pytest.mark.parametrize(
    ("row", "choices", "columns"),
    [
        (
            {"q": "How are you now?", "a": "I am very well."},
            {},
            Columns(("a",), "q", is_guess=True),
        ),
        ({"subject": "My parcel is late", "body": "We are so sorry."}, {}, Columns(("body",))),
        ({"text": "We are so sorry.", "at": "Mon Mar 02 10:00:00 2026"}, {}, Columns(("text",))),
        ({"reply": "Oh dear.", "notes": "A fine reply, this."}, {}, Columns(("reply",))),
        (
            {"reply": "Oh dear."},
            {"reply_column": "gone", "compared": ["lost"]},
            Columns(("reply",)),
        ),
    ],
)
def test_columns_are_guessed_only_where_no_name_decides(row, choices, columns):
    found = found_columns([row], has_turns=False)
    assert chosen_columns(found, Choices(**choices), [*row]) == columns
