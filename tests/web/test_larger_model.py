"""Choosing the best chatbot that the machine can run. A tiny model stands in for the large one."""

import io
import threading
from dataclasses import replace
from types import SimpleNamespace

import httpx
import pytest
from playwright.sync_api import expect
from test_page import browser, say  # noqa: F401

from empbot import EmpbotError
from empbot.chat import large
from empbot.models import checkpoint
from empbot.models.preparing import Step
from empbot.web.offer import Offer
from empbot.web.server import Server

MESSAGES = [{"role": "user", "content": "i lost my dog"}]


@pytest.fixture
def machine(tiny_chat_run, monkeypatch):
    """Its download waits for `gate`, and then ends in any `failure`."""
    state = SimpleNamespace(available=16e9, gate=threading.Event(), failure=None)
    locate = checkpoint.locate

    def download(_):
        state.gate.wait()
        if state.failure:
            raise state.failure

    monkeypatch.setattr(
        checkpoint, "locate", lambda n, k: locate(tiny_chat_run if n == "chat-large" else n, k)
    )
    monkeypatch.setattr(large.psutil, "virtual_memory", lambda: state)
    monkeypatch.setattr(large, "steps_for", lambda *_: [Step("download", "base", 3e9, download)])
    monkeypatch.setattr(large, "IS_DEFAULT", True)
    monkeypatch.delenv("EMPBOT_MODEL")
    return state


@pytest.fixture
def offering(machine, models):
    said = []
    offer = Offer(models.bot, "cpu", said.append)
    server = Server(replace(models, offer=offer), port=0)

    def finish():
        machine.gate.set()
        offer._thread.join()

    with offer:
        yield SimpleNamespace(url=server.url, finish=finish, said=said)
        finish()
    server.close()


def listed(offering):
    found = httpx.get(f"{offering.url}v1/models", trust_env=False).json()
    return [model["id"] for model in found["data"]]


def answered_by(offering, model):
    request = {"model": model, "messages": MESSAGES}
    url = f"{offering.url}v1/chat/completions"
    return httpx.post(url, json=request, trust_env=False, timeout=60).json()["model"]


def test_the_small_model_answers_until_the_large_one_is_ready(offering):
    assert listed(offering) == ["chat"] and answered_by(offering, "chat-large") == "chat"
    offering.finish()
    assert listed(offering) == ["chat-large", "chat"] and "is ready" in offering.said[-1]
    found = [answered_by(offering, name) for name in ("chat", "chat-large", "gpt-4o", None, [1])]
    assert found == ["chat", *["chat-large"] * 4]


def test_until_it_is_the_default_it_answers_only_by_name(offering, cli, monkeypatch):
    monkeypatch.setattr(large, "IS_DEFAULT", False)
    offering.finish()
    assert listed(offering) == ["chat", "chat-large"]
    assert [answered_by(offering, n) for n in ("gpt-4o", "chat-large")] == ["chat", "chat-large"]
    monkeypatch.setattr("sys.stdin", io.StringIO())
    assert "Using chat. `--model chat-large`" in cli("chat")[2]


def test_a_failed_download_leaves_the_small_model_and_one_line(machine, offering):
    machine.failure = EmpbotError("cannot download base; check that you are online (long story)")
    offering.finish()
    shown = httpx.get(f"{offering.url}page/models", trust_env=False).json()
    assert shown == {"names": ["chat"], "note": offering.said[-1], "more_to_come": False}
    assert shown["note"].endswith("you are online.") and answered_by(offering, "x") == "chat"


def test_the_page_says_what_is_coming_and_then_offers_the_choice(browser, offering):  # noqa: F811
    tab = browser.new_page(viewport={"width": 375, "height": 740})
    tab.goto(offering.url)
    expect(tab.locator("#model-note")).to_contain_text("downloading base, 0 of 3,000 MB")
    expect(tab.locator("#model select")).to_be_hidden()
    offering.finish()
    expect(tab.locator("#model select")).to_have_value("chat-large", timeout=20_000)
    assert say(tab, "i lost my dog").startswith("So ")
    tab.locator("#model select").select_option("chat")
    tab.reload()
    expect(tab.locator("#model select")).to_have_value("chat")
    with tab.expect_request("**/page/reply") as request:
        say(tab, "He was fourteen.")
    assert request.value.post_data_json["model"] == "chat"
    assert tab.evaluate("document.documentElement.scrollWidth <= innerWidth")
    tab.close()


@pytest.mark.parametrize(
    ("changes", "line", "is_large"),
    [
        ({}, "Using chat-large.", True),
        ({"available": 2e9}, "GB of free memory, and there is 2.0 GB.", False),
        ({"failure": EmpbotError("cannot download base")}, "Using chat, since", False),
    ],
)
def test_the_terminal_says_which_model_it_uses(
    bot, machine, cli, monkeypatch, changes, line, is_large
):
    vars(machine).update(changes)
    machine.gate.set()
    monkeypatch.setattr("sys.stdin", io.StringIO("i lost my dog\n"))
    status, out, errors = cli("chat", "--seed", 0)
    assert status == 0 and line in errors and out.startswith("bot: So sad") == is_large
