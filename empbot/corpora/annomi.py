"""AnnoMI (Wu et al. 2022): counselling transcripts, with a behaviour for each therapist turn."""

from collections import Counter, defaultdict
from dataclasses import dataclass
from pathlib import Path

from empbot.corpora.tables import Split, read_table, split_of

_COLUMNS = (
    "transcript_id", "video_url", "utterance_id", "interlocutor", "utterance_text",
    "therapist_input_subtype", "reflection_exists", "question_subtype", "main_therapist_behaviour",
    "reflection_subtype", "mi_quality",
)  # fmt: skip


@dataclass(frozen=True)
class TherapistTurn:
    transcript: str
    position: int
    reply: str
    main_behaviour: str
    """One of reflection, question, therapist_input and other."""
    reflects: bool
    question: str
    """One of open, closed and n/a."""
    input_kind: str
    """One of information, advice, negotiation, options and n/a."""
    reflection: str
    """One of simple, complex and n/a."""
    is_high_quality: bool
    """Whether its whole transcript was rated so."""
    context: tuple[str, ...]
    """Up to three turns before it, of which `client` is the last."""

    @property
    def client(self) -> str:
        return self.context[-1] if self.context else ""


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
        earlier = (annotations.get((transcript, at)) for at in range(position - 3, position))
        context = tuple(each[0]["utterance_text"] for each in earlier if each)
        turns.append(
            TherapistTurn(
                transcript=transcript,
                position=position,
                reply=agreed["utterance_text"],
                main_behaviour=agreed["main_therapist_behaviour"],
                reflects=agreed["reflection_exists"] == "True",
                question=agreed["question_subtype"],
                input_kind=agreed["therapist_input_subtype"],
                reflection=agreed["reflection_subtype"],
                is_high_quality=agreed["mi_quality"] == "high",
                context=context,
            )
        )
    return turns
