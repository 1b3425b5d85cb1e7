"""`empbot download`."""

from typing import Annotated

from typer import Argument, Option

from empbot.cli.output import note


def _with_companions(models: list[str]) -> list[str]:
    """A chatbot cannot start without the critic and the classifiers."""
    from empbot.chat.large import LARGE_MODEL
    from empbot.models.checkpoint import Checkpoint, shipped_names

    kinds = {Checkpoint.open(m, "generator", "critic", "classifier").manifest.kind for m in models}
    if models and "generator" not in kinds:
        return models
    return [*(name for name in shipped_names() if name != LARGE_MODEL), *models]


def download(
    models: Annotated[
        list[str] | None,
        Argument(
            help="The models to fetch, such as chat-large, and nothing else but what they need.",
            show_default="every shipped one but chat-large",
        ),
    ] = None,
    dialogues: Annotated[
        bool, Option(help="With no model named, also EmpatheticDialogues, which training needs.")
    ] = True,
    llm: Annotated[
        bool, Option(help="With no model named, also the model of `explain --method llm`.")
    ] = True,
) -> None:
    """Fetch the base models and EmpatheticDialogues, for later use offline."""
    from empbot.corpora import empathetic_dialogues
    from empbot.corpora.download import cached_download
    from empbot.explaining.asking import DEFAULT_LLM
    from empbot.models.checkpoint import hub_base_models
    from empbot.models.hub import hub_folder

    bases = hub_base_models(_with_companions(models or []))
    for name, revision in [*bases, *[(DEFAULT_LLM, None)] * (llm and not models)]:
        note(f"{name}: {hub_folder(name, revision)}")
    if dialogues and not models:
        tarball = cached_download(empathetic_dialogues.URL, empathetic_dialogues.SHA256)
        note(f"EmpatheticDialogues: {tarball}")
