import json
import resource
import shutil

import pytest
from conftest import dialogue, read_jsonl, write_jsonl
from filelock import FileLock, Timeout
from safetensors.torch import load_file
from transformers import AutoTokenizer, RobertaForSequenceClassification, TrainerCallback
from transformers.integrations.integration_utils import INTEGRATION_TO_CALLBACK

from empbot import EmpbotError
from empbot.conversation import alternating
from empbot.formats.options import ReadOptions
from empbot.models.engine import Sampling
from empbot.models.generator import Generator
from empbot.train import generator as training
from empbot.train import rewards, run, trainer
from empbot.train.generator import train_generator
from empbot.train.generator_data import encode, load_turns
from empbot.train.generator_losses import GeneratorObjective


def weights(folder):
    return load_file(folder / "best.safetensors")


def same(first, second, tolerance=0.0):
    return all((first[name] - second[name]).abs().max() <= tolerance for name in first)


def manifest(folder):
    return json.loads((folder / "model" / "empbot.json").read_text())


def measure(folder, settings):
    network = Generator.load(folder, "cpu-fp32")
    rows = encode(network.prompts, load_turns(settings, None)[1])
    objective = GeneratorObjective(network, settings, None, rows)
    _, terms = objective.measure(objective.collate(rows), step=0)
    return {name: (term.totals.sum() / term.counts.sum()).item() for name, term in terms.items()}


@pytest.fixture
def classifier(tiny_roberta, tmp_path):
    def make(labels=("not_empathetic", "empathetic")):
        folder = tmp_path / "classifier"
        names = dict(enumerate(labels))
        model = RobertaForSequenceClassification.from_pretrained(tiny_roberta, id2label=names)
        model.save_pretrained(folder)
        AutoTokenizer.from_pretrained(tiny_roberta).save_pretrained(folder)
        return str(folder)

    return make


def test_a_run_learns_logs_every_term_and_leaves_a_model_without_pickle(tiny_run):
    log = [entry for entry in read_jsonl(tiny_run / "log.jsonl") if "loss" in entry]
    for term in ("lm", "sentiment", "similarity"):
        assert log[-1][term] < 0.7 * log[0][term]
    assert (tiny_run / "loss.png").read_bytes().startswith(b"\x89PNG")
    files = {path.name for path in (tiny_run / "model").iterdir()}
    assert files == {"empbot.json", "weights.safetensors", "README.md"}


def test_the_logged_loss_is_the_weighted_sum_of_the_logged_terms(either_run):
    checked = set()
    for entry in read_jsonl(either_run / "log.jsonl"):
        for prefix in ("", "eval_"):
            if f"{prefix}lm" in entry:
                others = entry[f"{prefix}sentiment"] + entry[f"{prefix}similarity"]
                assert entry[f"{prefix}loss"] == pytest.approx(entry[f"{prefix}lm"] + 0.4 * others)
                checked.add(prefix)
    assert len(checked) == 2


def test_loss_and_the_sentiment_head_survive_saving_reloading_and_merging(
    either_run, either_recipe
):
    reloaded, results = measure(either_run, either_recipe()), manifest(either_run)["results"]
    assert reloaded["lm"] == pytest.approx(results["validation_lm"], abs=0.01)
    assert reloaded["sentiment"] == pytest.approx(results["validation_sentiment"], abs=0.01)
    assert reloaded["polarity_accuracy"] == 1


def test_a_full_fine_tune_reloads_with_its_loss(recipe, tmp_path):
    train_generator(recipe(lora_rank=0, epochs=2), None, tmp_path)
    assert manifest(tmp_path)["lora"] is None
    trained = manifest(tmp_path)["results"]["validation_lm"]
    assert measure(tmp_path, recipe())["lm"] == pytest.approx(trained, abs=1e-3)


def test_bf16_training_learns(either_recipe, tmp_path):
    train_generator(either_recipe(precision="bf16", epochs=4), None, tmp_path)
    first = read_jsonl(tmp_path / "log.jsonl")[0]["lm"]
    assert measure(tmp_path, either_recipe())["lm"] < 0.9 * first


def test_init_continues_from_a_trained_model(tiny_run, recipe, tmp_path):
    train_generator(recipe(init=str(tiny_run), learning_rate=1e-6), None, tmp_path)
    assert same(weights(tiny_run), weights(tmp_path), tolerance=2e-3)


def test_init_with_another_base_model_is_an_error(tiny_run, cli, dialogues, tmp_path):
    flags = ("--init", tiny_run, "--base-model", "google/flan-t5-small", "--dialogues", dialogues)
    status, _, err = cli("train", "generator", *flags, "-o", tmp_path / "run")
    assert status != 0 and "cannot be google/flan-t5-small" in " ".join(err.split())


def test_report_to_gives_a_tracker_every_term(recipe, tmp_path, monkeypatch):
    seen = set()

    class Tracker(TrainerCallback):
        def on_log(self, args, state, control, logs, **_):
            seen.update(logs)

    monkeypatch.setattr(run, "get_available_reporting_integrations", lambda: ["tensorboard"])
    monkeypatch.setitem(INTEGRATION_TO_CALLBACK, "tensorboard", Tracker)
    with pytest.raises(EmpbotError, match=r"cannot report to 'wandb'.*installed: tensorboard"):
        train_generator(recipe(report_to=["wandb"]), None, tmp_path)
    train_generator(recipe(report_to="tensorboard"), None, tmp_path)
    assert {"loss", "lm", "sentiment", "similarity", "eval_lm"} <= seen


def test_a_seed_repeats_a_run_and_another_does_not(recipe, tmp_path):
    for name, seed in (("a", 1), ("b", 1), ("c", 2)):
        train_generator(recipe(seed=seed), None, tmp_path / name)
    assert same(weights(tmp_path / "a"), weights(tmp_path / "b"))
    assert not same(weights(tmp_path / "a"), weights(tmp_path / "c"))


@pytest.mark.parametrize(
    ("word", "loss"), [("sad", "risk"), ("glad", "risk"), ("sad", "best"), ("glad", "preference")]
)
def test_a_toy_critic_moves_the_generated_text_its_way(
    word, loss, either_run, either_recipe, tmp_path, monkeypatch
):
    def share_with_word(folder):
        network = Generator.load(folder, "cpu-fp32")
        prompts = network.prompts
        samples, _ = network.sample(
            prompts.prompt_ids(alternating(["my news"])), 200, Sampling(12), 0
        )
        return sum(word in prompts.vocabulary.text(d.ids).split() for d in samples) / len(samples)

    def reward(pairs):
        return [float(word in reply.split()) for _, reply in pairs]

    monkeypatch.setattr(training, "load_reward", lambda *_: (reward, "toy"))
    rows = [dialogue("my news", f"so {feeling}") for feeling in ("sad", "glad")] * 8
    even = write_jsonl(tmp_path / "even.jsonl", rows)
    shared = {
        "dialogues": even,
        "validation_dialogues": even,
        "init": str(either_run),
        "epochs": 12,
    }
    train_generator(either_recipe(**shared), None, tmp_path / "without")
    critic = {"critic_weight": 8, "critic_every": 1, "critic_samples": 8, "critic_loss": loss}
    with_critic = either_recipe(**critic, **shared)
    train_generator(with_critic, None, tmp_path / "with")
    assert share_with_word(tmp_path / "with") > share_with_word(tmp_path / "without") + 0.2


def test_a_classifier_as_critic_is_used_recorded_and_never_changed(
    classifier, recipe, tmp_path, monkeypatch
):
    reward, digest = rewards.load_reward(classifier(), "cpu")
    before = {name: value.clone() for name, value in reward.model.state_dict().items()}
    monkeypatch.setattr(training, "load_reward", lambda *_: (reward, digest))
    settings = recipe(critic_loss="risk", critic_weight=1, critic_every=1)
    train_generator(settings, None, tmp_path / "run")
    assert same(before, reward.model.state_dict())
    assert all(parameter.grad is None for parameter in reward.model.parameters())
    assert 0 < read_jsonl(tmp_path / "run" / "log.jsonl")[0]["critic"] < 1
    assert manifest(tmp_path / "run")["critic_sha256"] == digest


def test_only_a_trained_binary_classifier_can_be_a_critic(classifier, tiny_roberta):
    with pytest.raises(EmpbotError, match="has 3 labels"):
        rewards.load_reward(classifier(("a", "b", "c")), "cpu")
    with pytest.raises(EmpbotError, match="no trained classification head"):
        rewards.load_reward(str(tiny_roberta), "cpu")


@pytest.mark.parametrize(
    ("names", "positive"),
    [(("LABEL_0", "LABEL_1"), 1), (("No Empathy", "Empathy"), 1), (("warm", "not_warm"), 0)],
)
def test_the_positive_label_is_found_by_name(names, positive):
    assert rewards.positive_label(dict(enumerate(names))) == positive


def test_resume_skips_a_half_written_snapshot_and_reaches_the_same_weights(
    recipe, tmp_path, monkeypatch, capsys
):
    settings = recipe(epochs=3, save_every=3)
    train_generator(settings, None, tmp_path / "whole")
    seal = trainer.seal

    def die_while_saving(folder, step):
        if step == 9:
            (folder / "checkpoint-9" / "optimizer.pt").write_bytes(b"half")
            raise KeyboardInterrupt
        seal(folder, step)

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(trainer, "seal", die_while_saving)
        train_generator(settings, None, tmp_path / "killed")
    train_generator(settings, None, tmp_path / "killed")
    assert "checkpoint-6" in capsys.readouterr().err
    assert same(weights(tmp_path / "whole"), weights(tmp_path / "killed"), tolerance=1e-6)


def test_a_run_from_before_critic_loss_resumes_with_the_defaults_of_its_time(recipe, tmp_path):
    train_generator(recipe(critic_loss="risk", critic_every=8, critic_samples=4), None, tmp_path)
    with pytest.raises(EmpbotError, match="critic_loss, critic_every, critic_samples changed"):
        train_generator(recipe(), None, tmp_path)
    identity = json.loads((tmp_path / "run.json").read_bytes())
    del identity["critic_loss"]
    (tmp_path / "run.json").write_text(json.dumps(identity))
    for _ in range(2):
        train_generator(recipe(), None, tmp_path)
        assert manifest(tmp_path)["recipe"]["critic_loss"] == "risk"


def test_resume_refuses_changed_data(tiny_run, recipe, dialogues, tmp_path):
    shutil.copytree(tiny_run, tmp_path / "run")
    changed = write_jsonl(tmp_path / dialogues.name, read_jsonl(dialogues)[1:])
    with pytest.raises(EmpbotError, match="the data changed"):
        train_generator(recipe(epochs=15, dialogues=changed), None, tmp_path / "run")


def test_a_folder_of_other_files_is_not_trained_into(recipe, tmp_path):
    (tmp_path / "thesis.txt").write_text("mine")
    with pytest.raises(EmpbotError, match="not a training run"):
        train_generator(recipe(), None, tmp_path)


def test_two_trainings_cannot_share_a_folder(recipe, tmp_path):
    other = FileLock(tmp_path / "run.lock", blocking=False)
    with other, pytest.raises(EmpbotError, match="another training is writing"):
        train_generator(recipe(), None, tmp_path)
    train_generator(recipe(), None, tmp_path)
    with pytest.raises(Timeout):
        other.acquire()


def test_a_finished_model_is_not_replaced_by_another_runs(tiny_run, recipe, tmp_path):
    shutil.copytree(tiny_run, tmp_path / "run", ignore=shutil.ignore_patterns("checkpoint-*"))
    with pytest.raises(EmpbotError, match="epochs changed"):
        train_generator(recipe(epochs=1), None, tmp_path / "run")


@pytest.mark.parametrize("room", [0.5, 1.5], ids=["for the weights", "for the optimiser"])
def test_running_out_of_room_is_an_error_and_the_run_resumes(
    tiny_run, recipe, tmp_path, room, capsys
):
    settings, limit = recipe(save_every=1), resource.getrlimit(resource.RLIMIT_FSIZE)
    most = int(room * (tiny_run / "best.safetensors").stat().st_size)
    resource.setrlimit(resource.RLIMIT_FSIZE, (most, limit[1]))
    try:
        with pytest.raises(EmpbotError, match=r"cannot write a snapshot.*make room"):
            train_generator(settings, None, tmp_path)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limit)
    train_generator(settings, None, tmp_path)
    assert manifest(tmp_path)["results"]["steps"] == 4 and "Saved" in capsys.readouterr().err


def test_reading_flags_need_dialogues_to_read(recipe):
    with pytest.raises(EmpbotError, match="need --dialogues"):
        load_turns(recipe(dialogues=None, validation_dialogues=None), None, ReadOptions(sheet="a"))


def test_training_stops_early_and_keeps_the_best_weights(recipe, dialogues, tmp_path):
    rows = [row | {"emotion": "proud" if row["emotion"] == "sad" else "sad"}
            for row in read_jsonl(dialogues)]  # fmt: skip
    opposite = write_jsonl(tmp_path / "opposite.jsonl", rows)
    settings = recipe(epochs=50, validate_every=4, patience=2, validation_dialogues=opposite)
    train_generator(settings, None, tmp_path / "run")
    checks = [entry for entry in read_jsonl(tmp_path / "run" / "log.jsonl") if "eval_lm" in entry]
    assert checks[-1]["step"] < 200
    assert manifest(tmp_path / "run")["results"]["steps"] == checks[-3]["step"]
    assert measure(tmp_path / "run", settings)["lm"] == pytest.approx(checks[-3]["eval_lm"], 0.01)


def test_a_non_finite_loss_stops_the_run(recipe, tmp_path):
    with pytest.raises(EmpbotError, match="the loss became"):
        train_generator(recipe(learning_rate=1e30, epochs=3), None, tmp_path)
    assert not (tmp_path / "model").exists()


def test_an_unknown_emotion_is_named_and_gives_no_sentiment(recipe, tmp_path, capsys):
    rows = [dialogue("a", "b", emotion=emotion) for emotion in ("peckish", "sad")]
    turns, _ = load_turns(recipe(dialogues=write_jsonl(tmp_path / "d.jsonl", rows)), None)
    assert [turn.emotion for turn in turns] == [None, "sad"]
    assert "peckish" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("name", "seeker", "supporter", "key"),
    [("ESConv.json", "seeker", "supporter", "content"), ("train.txt", "usr", "sys", "text")],
)
def test_esconv_reads_in_both_published_forms(
    recipe, tmp_path, capsys, name, seeker, supporter, key
):
    said = [
        (supporter, "Hello\n"),
        (seeker, "Hi."),
        (seeker, "I feel low."),
        (supporter, "Why?"),
    ]
    talk = {
        "experience_type": "Current Experience", "emotion_type": "anxiety",
        "problem_type": "job crisis", "situation": "My shop is closing.",
        "survey_score": {"seeker": {"initial_emotion_intensity": "4"}, "supporter": {}},
        "dialog": [{"speaker": who, "annotation": {}, key: text} for who, text in said],
        "seeker_question1": "", "supporter_question1": "",
    }  # fmt: skip
    path = write_jsonl(tmp_path / name, [talk, talk])
    if path.suffix == ".json":
        path.write_text(json.dumps([talk, talk], indent=2))
    turns, _ = load_turns(recipe(dialogues=path), None)
    assert [turn.reply for turn in turns] == ["Why?"] * 2
    assert [turn.role for turn in turns[0].context] == ["assistant", "user"]
    assert "'anxiety'" in capsys.readouterr().err


def test_each_turn_is_tokenised_once(either_run, either_recipe, monkeypatch):
    prompts, read = Generator.load(either_run).prompts, []
    ids = prompts.vocabulary.ids
    monkeypatch.setattr(prompts.vocabulary, "ids", lambda text: read.append(text) or ids(text))
    encode(prompts, load_turns(either_recipe(), None)[0])
    assert len(read) == len(set(read)) > 8
