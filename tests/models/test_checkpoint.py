import json
import shutil
from pathlib import Path

import pytest
from conftest import ROOT

from empbot import EmpbotError
from empbot.models.checkpoint import SHIPPED, Checkpoint, shipped_names
from empbot.models.generator import Generator
from empbot.models.prompts import GeneratorSettings
from empbot.train.recipe import (
    ClassifierRecipe,
    CriticRecipe,
    GeneratorRecipe,
    GuardRecipe,
    SafetyRecipe,
)


def edit(**changes):
    def apply(folder):
        path = folder / "empbot.json"
        path.write_text(json.dumps(json.loads(path.read_text()) | changes))

    return apply


@pytest.mark.parametrize(
    ("damage", "cause"),
    [
        (shutil.rmtree, "no model"),
        (lambda folder: (folder / "weights.safetensors").unlink(), "safetensors is missing"),
        (lambda folder: (folder / "weights.safetensors").write_bytes(b"x"), "checksum"),
        (lambda folder: (folder / "empbot.json").write_text("{"), "damaged"),
        (edit(format_version=99), "newer empbot"),
        (edit(kind="critic"), "a generator is needed"),
        (edit(lora={"rank": 2, "alpha": 4}), "do not fit"),
        (edit(settings={"context_turns": 0}), "bad settings"),
    ],
)
def test_a_damaged_model_is_a_one_line_error(tiny_run, tmp_path, damage, cause):
    folder = shutil.copytree(tiny_run / "model", tmp_path / "model")
    damage(folder)
    with pytest.raises(EmpbotError, match=cause) as caught:
        Generator.load(folder)
    assert "\n" not in str(caught.value)


def test_an_unknown_name_lists_the_shipped_ones():
    with pytest.raises(EmpbotError, match=r"shipped generator .*paper"):
        Generator.load("papre")


def test_the_shipped_models_fit_in_90_mb():
    assert {"chat", "critic", "paper", "safety"} <= set(shipped_names())
    assert sum(path.stat().st_size for path in SHIPPED.rglob("*")) <= 90e6


def test_paper_was_trained_on_all_the_data_with_every_term():
    paper = Checkpoint.open("paper", "generator").manifest
    assert all(paper.recipe[f"{term}_weight"] for term in ("sentiment", "similarity", "critic"))
    assert paper.results["examples"] == 40254 and paper.results["epochs"] >= 1
    assert len(paper.critic_sha256) == 64


@pytest.mark.parametrize("name", shipped_names())
def test_each_shipped_model_matches_its_recipe_and_its_published_figures(name):
    shapes = {"critic": CriticRecipe, "generator": GeneratorRecipe, "classifier": ClassifierRecipe}
    manifest = Checkpoint.open(name, *shapes).manifest
    shape = {"safety": SafetyRecipe, "guard": GuardRecipe}.get(name, shapes[manifest.kind])
    recipe = shape.read(Path(name), {})
    trained_with = shape.FORMAT_1_DEFAULTS | manifest.recipe
    assert all(recipe.record()[key] == trained_with[key] for key in recipe.model_fields_set)
    figures = json.loads((ROOT / "eval" / "results" / f"{name}.json").read_text())
    assert figures["weights_sha256"] == manifest.weights_sha256


def test_a_base_model_without_its_tokeniser_is_refused(tiny_t5, tmp_path):
    base = shutil.copytree(tiny_t5, tmp_path / "base", ignore=shutil.ignore_patterns("token*"))
    with pytest.raises(EmpbotError, match="tokeniser's files are missing"):
        Generator(str(base), GeneratorSettings(), lora=None)
