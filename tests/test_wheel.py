"""The package as users get it: built, installed outside the checkout, and with no network."""

import json
import os
import shutil
import subprocess
import sys

import httpx
import pytest
from conftest import ROOT, write_jsonl


@pytest.fixture(scope="module")
def installed(tmp_path_factory):
    """Starts commands from the wheel. Its dependencies are those of this environment."""
    home = tmp_path_factory.mktemp("wheel")
    for name in ("empbot", "training"):
        shutil.copytree(ROOT / name, home / "source" / name, ignore=lambda *_: ["__pycache__"])
    for name in ("pyproject.toml", "README.md", "LICENSE"):
        shutil.copy(ROOT / name, home / "source")
    pip = [sys.executable, "-m", "pip", "--quiet"]
    alone = ["--no-deps", "--no-index", "--no-build-isolation"]
    subprocess.run([*pip, "wheel", *alone, home / "source", "-w", home], check=True)
    subprocess.run([*pip, "install", *alone, *home.glob("*.whl"), "-t", home / "site"], check=True)
    shutil.rmtree(home / "source")

    def start(*arguments, **variables):
        offline = {"PYTHONPATH": str(home / "site"), "HF_HUB_OFFLINE": "1"}
        return subprocess.Popen(
            [sys.executable, "-m", "empbot", *map(str, arguments)],
            cwd=home, env=os.environ | offline | variables, text=True,
            stdout=subprocess.PIPE, stderr=subprocess.PIPE,
        )  # fmt: skip

    start.site = home / "site"
    return start


def test_every_file_of_the_package_and_each_recipe_is_in_it(installed):
    def files(folder):
        return {p.relative_to(folder) for p in folder.rglob("*.*") if "__pycache__" not in p.parts}

    assert files(ROOT / "empbot") <= files(installed.site / "empbot")
    recipes = {path for path in files(ROOT / "training") if path.suffix != ".sh"}
    assert recipes == files(installed.site / "empbot" / "recipes")


def test_it_scores_and_serves_offline(installed, models):
    out, _ = installed("score", "--reply", "That must hurt.", "--json").communicate()
    assert json.loads(out)["empathy_category"] == "HIGH_EMPATHY"
    with installed("demo", "--no-browser") as demo:
        try:
            url = demo.stdout.readline().split()[3]
            assert "EmpBot" in httpx.get(url, trust_env=False).text
        finally:
            demo.terminate()


def test_it_trains_from_a_shipped_recipe(installed, tiny_roberta, tmp_path):
    rows = (f"{n},&amp; one two {n} http://x.example,{n % 2}\n" for n in range(20))
    (table := tmp_path / "acne.csv").write_text(
        f"conv_id,text,combined_empathy\n0,http://x.example a &amp;,1\n{''.join(rows)}"
    )
    run = installed(
        "train", "classifier", "--config", "acnempathize", "--table", table,
        "--base-model", tiny_roberta, "-o", tmp_path / "run",
    )  # fmt: skip
    out, errors = run.communicate()
    assert "On 6 test examples" in out and "fewer than 3 words (line 2)" in errors


def test_a_shipped_recipe_finds_the_tables_built_in_the_users_folder(installed, tiny_roberta):
    (folder := installed.site.parent / "runs/tone_data").mkdir(parents=True)
    for split in ("train", "valid"):
        rows = [{"text": f"{split} {n}", "label": "ab"[n % 2]} for n in range(8)]
        write_jsonl(folder / f"{split}.jsonl", rows)
    run = installed(
        "train", "classifier", "--config", "tone", "--base-model", tiny_roberta, "-o", "runs/tone"
    )
    out, errors = run.communicate()
    assert "On 8 validation examples" in out, errors


def test_before_a_download_the_error_says_what_to_run(installed, tmp_path):
    empty = {name: str(tmp_path) for name in ("HF_HOME", "HF_HUB_CACHE", "EMPBOT_CACHE")}
    run = installed("score", "--reply", "Hi", **empty)
    _, errors = run.communicate()
    assert run.returncode == 2 and errors.count("\n") == 1 and "empbot download" in errors
