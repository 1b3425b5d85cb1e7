"""`empbot score`."""

from collections.abc import Iterator
from dataclasses import asdict
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from empbot.cli.options import Device, Output
from empbot.cli.output import check_output, note, progress
from empbot.conversation import Exchange, alternating
from empbot.errors import EmpbotError
from empbot.formats.dialogues import read_exchanges
from empbot.formats.jsonl import STANDARD_STREAM, write_rows
from empbot.scoring.results import Score

_CHUNK = 128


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


def score(
    file: Annotated[
        Path | None,
        Argument(
            help='JSONL of {"id", "context", "reply"}, {"text"} or {"messages"};'
            " - is standard input."
        ),
    ] = None,
    output: Output = STANDARD_STREAM,
    reply: Annotated[str | None, Option(help="One reply to score, in place of a file.")] = None,
    context: Annotated[str | None, Option(help="The message that --reply answers.")] = None,
    as_json: Annotated[bool, Option("--json", help="Give --reply's result as JSON.")] = False,
    model: Annotated[str, Option(help="A shipped name, a folder or a hub id.")] = "critic",
    device: Device = "auto",
) -> None:
    """Say how empathetic a reply is, or each reply in a file, and why."""
    check_output(output, file)
    if file is not None and reply is None and context is None:
        exchanges = list(read_exchanges(file))
    elif file is None and reply is not None:
        exchanges = [Exchange("1", alternating([context] if context else []), reply)]
    else:
        raise EmpbotError("give either a FILE, or --reply with an optional --context")
    from empbot.scoring.critic import Critic

    critic = Critic.load(model, device=device)
    if reply is not None and not as_json and output == STANDARD_STREAM:
        print(describe(reply, critic.score(reply, context)))
        return

    def rows() -> Iterator[dict[str, Any]]:
        for start in progress(range(0, len(exchanges), _CHUNK), "Scoring"):
            chunk = exchanges[start : start + _CHUNK]
            results = critic.score_many([e.reply for e in chunk], [e.context_texts for e in chunk])
            for exchange, result in zip(chunk, results, strict=True):
                yield {"id": exchange.id, **asdict(result)}

    write_rows(rows(), output)
    if file is not None:
        note(f"Replies scored: {len(exchanges):,}")
