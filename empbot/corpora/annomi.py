"""AnnoMI (Wu et al. 2022): counselling transcripts, with a behaviour for each therapist turn."""

from collections import Counter, defaultdict
from dataclasses import dataclass
from pathlib import Path

from empbot.corpora.tables import Split, read_table, split_of

_COLUMNS = (
    "transcript_id", "video_url", "utterance_id", "interlocutor", "utterance_text",
    "therapist_input_subtype", "reflection_exists", "question_subtype", "main_therapist_behaviour",
)  # fmt: skip


@dataclass(frozen=True)
class TherapistTurn:
    client: str
    reply: str
    main_behaviour: str
    """One of reflection, question, therapist_input and other."""
    reflects: bool
    question: str
    """One of open, closed and n/a."""
    input_kind: str
    """One of information, advice, negotiation, options and n/a."""


def load(data: Path, split: Split) -> list[TherapistTurn]:
    # Seven transcripts appear once for each annotator; the majority decides.
    annotations: dict[tuple[str, int], list[dict[str, str]]] = defaultdict(list)
    for row in read_table(data / "annomi" / "AnnoMI-full.csv", _COLUMNS):
        if split_of(row["video_url"]) == split:
            annotations[row["transcript_id"], int(row["utterance_id"])].append(row)
    turns = []
    for (transcript, position), rows in annotations.items():
        if rows[0]["interlocutor"] != "therapist":
            continue
        agreed = {key: Counter(row[key] for row in rows).most_common(1)[0][0] for key in _COLUMNS}
        before = annotations.get((transcript, position - 1))
        turns.append(
            TherapistTurn(
                client=before[0]["utterance_text"] if before else "",
                reply=agreed["utterance_text"],
                main_behaviour=agreed["main_therapist_behaviour"],
                reflects=agreed["reflection_exists"] == "True",
                question=agreed["question_subtype"],
                input_kind=agreed["therapist_input_subtype"],
            )
        )
    return turns
