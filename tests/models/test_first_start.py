"""The first start, against a hub of its own that holds one tiny model."""

import hashlib
import json
import re
import shutil
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from types import SimpleNamespace

import pytest
from conftest import ROOT
from huggingface_hub import constants, file_download
from transformers import AutoConfig

from empbot import EmpbotError
from empbot.cli import first_start
from empbot.models.checkpoint import MANIFEST, RUN_MODEL, Checkpoint
from empbot.models.fast.cache import cache_key
from empbot.models.hub import hub_folder, pretrained
from empbot.models.loading import load_encoder, load_generator
from empbot.models.preparing import Step, seconds_left, steps_for
from empbot.train.generator import train_generator

FORMAT_1 = ROOT / "tests" / "released" / "format_1"
BASE, COMMIT = "tiny/t5", "c" * 40
EARLIER = "e" * 40
"""A commit that the main branch has moved on from."""


@pytest.fixture
def served(tiny_t5):
    return tiny_t5


@pytest.fixture
def hub(served, tmp_path, monkeypatch):
    """Gives the paths that were asked for. The owners `gated` and `broken` are what they say."""
    files, asked = {path.name: path.read_bytes() for path in served.iterdir()}, []
    siblings = [{"rfilename": name, "size": len(content)} for name, content in files.items()]
    tree = [{"type": "file", "path": n, "size": len(c), "oid": n} for n, c in files.items()]

    class Handler(BaseHTTPRequestHandler):
        def do_HEAD(self):
            asked.append(path := self.path.partition("?")[0])
            listing = (
                tree if "/tree/" in path else {"id": BASE, "sha": COMMIT, "siblings": siblings}
            )
            body = json.dumps(listing).encode() if path.startswith("/api/") else b""
            body = files.get(path.rpartition("/")[2], body)
            status, code = (200, "") if body else (404, "EntryNotFound")
            if path.startswith("/gated/"):
                status, code = 401, "GatedRepo"
            self.send_response(status)
            self.send_header("X-Error-Code", code)
            self.send_header("Content-Length", str(len(body)))
            self.send_header("ETag", hashlib.sha256(body).hexdigest())
            self.send_header("X-Repo-Commit", EARLIER if EARLIER in path else COMMIT)
            self.end_headers()
            return b"" if path.startswith("/broken/") else body

        def do_GET(self):
            self.wfile.write(self.do_HEAD())

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as running:
        threading.Thread(target=running.serve_forever, args=[0.01], daemon=True).start()
        monkeypatch.setattr(constants, "ENDPOINT", f"http://127.0.0.1:{running.server_port}")
        template = constants.ENDPOINT + "/{repo_id}/resolve/{revision}/{filename}"
        monkeypatch.setattr(constants, "HUGGINGFACE_CO_URL_TEMPLATE", template)
        monkeypatch.setattr(constants, "HF_HUB_CACHE", str(tmp_path / "hub"))
        monkeypatch.setattr(constants, "HF_HUB_OFFLINE", False)
        # transformers keeps a client, which would go on using an earlier address.
        monkeypatch.setattr("transformers.utils.hub._hf_api", None)
        monkeypatch.setenv("EMPBOT_CACHE", str(tmp_path / "cache"))
        yield asked
        running.shutdown()


def copied(source, folder, **changes):
    shutil.copytree(source, folder)
    manifest = json.loads((folder / MANIFEST).read_bytes()) | {"base_model": BASE} | changes
    (folder / MANIFEST).write_text(json.dumps(manifest))
    return Checkpoint.open(folder, manifest["kind"])


@pytest.fixture
def checkpoint(tiny_run, tmp_path):
    return copied(tiny_run / RUN_MODEL, tmp_path / "mine")


@pytest.fixture
def pinned(tiny_run, tmp_path):
    return copied(tiny_run / RUN_MODEL, tmp_path / "weights" / "pinned", base_revision=EARLIER)


def test_it_names_each_step_once_and_a_later_start_is_silent_and_offline(
    hub, checkpoint, tmp_path, monkeypatch, capsys
):
    monkeypatch.setattr(first_start, "steps_for", lambda _, device: steps_for([checkpoint], device))
    first_start.prepare_models(device="cpu")
    steps = r"1 of 2: downloading tiny/t5, .* MB; .*\n(.*\n)*Step 2 of 2: converting mine"
    assert re.search(steps, capsys.readouterr().err)
    hub.clear()
    shutil.rmtree(tmp_path / "hub")
    first_start.prepare_models(device="cpu")
    assert (capsys.readouterr().err, hub) == ("", [])


def test_a_download_reports_its_bytes_and_plain_torch_converts_nothing(hub, checkpoint, tiny_t5):
    (step,) = steps_for([checkpoint, checkpoint], "cpu-fp32")
    step.work(step)
    assert step.done == step.size == (tiny_t5 / "model.safetensors").stat().st_size
    assert steps_for([checkpoint], "cpu-fp32") == []


def test_the_first_start_fetches_the_pinned_revision_even_if_another_is_cached(hub, pinned):
    hub_folder(BASE)
    hub.clear()
    (step,) = steps_for([pinned], "cpu-fp32")
    step.run()
    assert hub and all(EARLIER in path for path in hub)
    assert steps_for([pinned], "cpu-fp32") == []


@pytest.mark.parametrize(
    ("served", "kind", "load"),
    [
        (FORMAT_1 / "t5", "generator", load_generator),
        (FORMAT_1 / "roberta", "critic", load_encoder),
    ],
)
def test_loading_fetches_only_the_pinned_revision(hub, tmp_path, kind, load):
    load(copied(FORMAT_1 / kind, tmp_path / kind, base_revision=EARLIER), "cpu-fp32")
    assert [path.name for path in tmp_path.glob("hub/*/snapshots/*")] == [EARLIER]


def test_each_revision_is_converted_apart(checkpoint, pinned, tmp_path):
    other = copied(pinned.folder, tmp_path / "other", base_revision=COMMIT)
    assert len({cache_key(each) for each in (checkpoint, pinned, other)}) == 3


def test_training_records_the_revision_and_a_continued_model_keeps_its_own(
    hub, recipe, pinned, tmp_path
):
    for revision, start in (
        (COMMIT, {}),
        (EARLIER, {"init": str(pinned.folder)}),
    ):
        train_generator(recipe(**start, base_model=BASE, max_examples=8), None, tmp_path / revision)
        assert Checkpoint.open(tmp_path / revision, "generator").manifest.base_revision == revision


def test_after_a_download_checkpoints_with_and_without_a_revision_load_offline(
    hub, cli, checkpoint, pinned, monkeypatch
):
    monkeypatch.setattr("empbot.models.checkpoint.SHIPPED", pinned.folder.parent)
    status, _, errors = cli("download", "--no-dialogues", "--no-llm")
    assert status == 0 and EARLIER in errors
    hub.clear()
    for each in (pinned, checkpoint):
        load_generator(each, "cpu-fp32")
    assert hub == []


@pytest.mark.parametrize(
    ("name", "advice"), [("gated/t5", "hf auth login"), ("broken/t5", "online")]
)
@pytest.mark.parametrize("fetch", [hub_folder, lambda name: pretrained(AutoConfig, name)])
def test_a_failed_download_is_one_line_of_advice(hub, monkeypatch, fetch, name, advice):
    monkeypatch.setattr(file_download, "time", SimpleNamespace(sleep=lambda _: None))
    with pytest.raises(EmpbotError, match=advice) as caught:
        fetch(name)
    assert "\n" not in str(caught.value)


def test_a_gated_checkpoint_says_how_to_log_in(hub):
    with pytest.raises(EmpbotError, match="hf auth login"):
        Checkpoint.open("gated/mine", "generator")


def test_the_time_left_follows_the_pace_so_far():
    steps = [
        Step("download", "a", 400, print, done=100, started=90),
        Step("convert", "b", 100, print, done=100, started=0, ended=20),
        Step("convert", "c", 200, print, started=95),
    ]
    assert seconds_left(steps, now=100) == pytest.approx(30 + (40 - 5))


def test_a_download_of_a_named_model_fetches_its_base_alone(hub, cli, tmp_path):
    critic = copied(FORMAT_1 / "critic", tmp_path / "critic", base_revision=EARLIER)
    status, _, errors = cli("download", critic.folder)
    assert status == 0 and errors.count("tiny/t5: ") == 1 and "Empathetic" not in errors


def test_the_larger_chatbot_is_downloaded_only_by_name_and_with_its_companions(cli, monkeypatch):
    monkeypatch.setattr("empbot.models.hub.hub_folder", lambda *_: "here")
    usual, named = (
        {*cli("download", *arguments)[2].splitlines()}
        for arguments in (["--no-dialogues", "--no-llm"], ["chat-large"])
    )
    assert named - usual == {"HuggingFaceTB/SmolLM2-1.7B-Instruct: here"} and usual < named
    assert "chat-large" in cli("download", "chat-larg")[2]
