"""`empbot score`."""

from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from empbot.cli.options import Device
from empbot.cli.output import check_output, note, progress_callback
from empbot.cli.reading import FILE_HELP, reading_flags
from empbot.conversation import Exchange
from empbot.errors import EmpbotError
from empbot.formats.bulk import Scorer, score_file
from empbot.formats.jsonl import STANDARD_STREAM, write_rows
from empbot.formats.options import AUTOMATIC, ReadOptions
from empbot.formats.scored_rows import ENDINGS
from empbot.scoring.results import Score


def describe(reply: str, result: Score) -> str:
    verdict = "empathetic" if result.empathetic else "not empathetic"
    likely = sorted(result.behaviour.items(), key=lambda item: -item[1])
    shown = [likely[0], *(item for item in likely[1:] if item[1] >= 0.5)]
    lines = {
        "score": f"{result.score:.2f}, {result.empathy_category}",
        "verdict": f"{verdict}, confidence {result.confidence:.2f}",
        "fit": "needs --context" if result.fit is None else f"{result.fit:.2f}",
        "behaviour": ", ".join(f"{name} {chance:.2f}" for name, chance in shown),
    }
    for name, mechanism in result.mechanisms.items():
        quotes = (f'"{reply[start:end]}"' for start, end in mechanism.spans)
        lines[name] = " ".join([("none", "weak:", "strong:")[mechanism.level], *quotes])
    return "\n".join(f"{label:<21}{text}" for label, text in lines.items())


def critic_scorer(model: str, device: str) -> Scorer:
    from empbot.models.checkpoint import Checkpoint
    from empbot.scoring.critic import Critic

    critic = Critic.load(model, device=device)

    def score_chunk(chunk: Sequence[Exchange]) -> list[dict[str, Any]]:
        results = critic.score_many([e.reply for e in chunk], [e.context_texts for e in chunk])
        return [asdict(result) for result in results]

    # The manifest holds the hash of the weights, and the calibration.
    return Scorer(score_chunk, Checkpoint.open(model, "critic").manifest.model_dump_json())


@reading_flags
def score(
    file: Annotated[Path | None, Argument(help=FILE_HELP)] = None,
    output: Annotated[
        Path, Option("--output", "-o", help="A .jsonl, .csv or .xlsx file; - is standard output.")
    ] = STANDARD_STREAM,
    by: Annotated[str | None, Option(help="A column whose groups the summary compares.")] = None,
    reply: Annotated[str | None, Option(help="One reply to score, in place of a file.")] = None,
    context: Annotated[str | None, Option(help="The message that --reply answers.")] = None,
    as_json: Annotated[bool, Option("--json", help="Give --reply's result as JSON.")] = False,
    model: Annotated[str, Option(help="A shipped name, a folder or a hub id.")] = "critic",
    device: Device = "auto",
    reading: ReadOptions = AUTOMATIC,
) -> None:
    """Say how empathetic a reply is, or each reply in a file, and why."""
    if file is not None and reply is None and context is None:
        check_output(output, file, endings=ENDINGS)
        with progress_callback("Scoring") as progress:
            summary = score_file(
                file, output, lambda: critic_scorer(model, device),
                options=reading, by=by, say=note, progress=progress,
            )  # fmt: skip
        note(str(summary))
        return
    if file is not None or reply is None:
        raise EmpbotError("give either a FILE, or --reply with an optional --context")
    if by or reading != AUTOMATIC:
        raise EmpbotError("--by and the reading flags need a FILE, not --reply")
    check_output(output)
    from empbot.scoring.critic import Critic

    result = Critic.load(model, device=device).score(reply, context or None)
    if as_json or output != STANDARD_STREAM:
        write_rows([{"id": "1", **asdict(result)}], output)
    else:
        print(describe(reply, result))
