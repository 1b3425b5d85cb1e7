"""Six listening skills, from the critic's heads and the rules in cues.py. See docs/assessing.md."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cache
from statistics import fmean

from empbot.conversation import Conversation, Turn
from empbot.errors import EmpbotError
from empbot.scoring import cues
from empbot.scoring.critic import Critic
from empbot.scoring.cues import Wording
from empbot.scoring.results import Score

TURN_SKILLS = ("reflections", "suspended_perspective", "affirmed", "open_questions", "no_directing")
SKILLS = (*TURN_SKILLS, "listening")
AVOIDANCES = ("suspended_perspective", "no_directing")
"""The skills that consist in not doing something."""

_LIKELY, _POSSIBLE = 0.5, 0.25
"""What the critic's probability must reach alone, and with a cue."""
_SURE = 0.8
_CONTEXT_TURNS = 3


@dataclass(frozen=True)
class Finding:
    shown: bool
    reason: str = ""
    quote: str = ""
    """The words that decided it, if a rule did. For `affirmed`, they are the next turn's."""


@dataclass(frozen=True)
class AssessedTurn:
    role: str
    speaker: str | None
    text: str
    start: float | None
    backchannel: bool
    score: float | None = None
    """The critic's score. Only the helper's counted turns have one, and `skills`."""
    skills: dict[str, Finding] = field(default_factory=dict)


@dataclass(frozen=True)
class Assessment:
    id: str
    overall: float
    skills: dict[str, float]
    """The share of counted turns that show each skill, and the share spent `listening`."""
    listening_from: str
    """`time` or `words`."""
    turns: tuple[AssessedTurn, ...]


def _behaviour(result: Score, name: str, quote: str | None) -> Finding:
    chance = result.behaviour[name]
    shown = chance >= (_POSSIBLE if quote else _LIKELY)
    return Finding(
        shown, f"{name.replace('_', ' ')} {chance:.2f}", quote if shown and quote else ""
    )


def _open_question(words: Wording, result: Score) -> Finding:
    quote, closed = words.find(cues.ASKS_OPENLY), result.behaviour["closed_question"]
    if not quote and words.find(cues.ASKS_YES_OR_NO):
        return Finding(False, "closed question")
    if not quote and closed > result.behaviour["open_question"]:
        return Finding(False, f"closed question {closed:.2f}")
    return _behaviour(result, "open_question", quote)


def _voices_another(words: Wording, result: Score) -> bool:
    """Inside a reflection, "you should" and "I think" are the speaker's words or someone else's."""
    return result.behaviour["reflection"] >= (_LIKELY if words.find(cues.REFLECTS) else _SURE)


def _reflection(words: Wording, result: Score, no_directing: Finding) -> Finding:
    quote = words.find(cues.REFLECTS)
    if no_directing.quote and not quote:
        return Finding(False, no_directing.reason)
    return _behaviour(result, "reflection", quote)


def _no_directing(words: Wording, result: Score) -> Finding:
    for reason, cue in (("minimises", cues.MINIMISES), ("directs", cues.DIRECTS)):
        if (quote := words.find(cue)) and not _voices_another(words, result):
            return Finding(False, reason, quote)
    advice = _behaviour(result, "advice", None)
    return Finding(not advice.shown, advice.reason)


def _suspended(words: Wording, result: Score, no_directing: Finding) -> Finding:
    if (quote := words.find(cues.OWN_VIEW)) and not _voices_another(words, result):
        return Finding(False, "own view", quote)
    for name in ("self_disclosure", "information"):
        if (found := _behaviour(result, name, None)).shown:
            return Finding(False, found.reason)
    return Finding(True) if no_directing.shown else no_directing


def _affirmed(result: Score, reflects: bool, answer: Wording) -> Finding:
    asks = max(result.behaviour["closed_question"], result.behaviour["open_question"])
    if asks >= max(_LIKELY, result.behaviour["reflection"]):
        return Finding(False, "the next turn answers a question")
    quote = answer.find(cues.AGREES)
    if reflects and not answer.is_backchannel:
        quote = quote or answer.find(cues.AGREES_AND_GOES_ON)
    if quote and not answer.find(cues.OBJECTS):
        return Finding(True, "the speaker agrees", quote)
    return Finding(False)


def _findings(words: Wording, result: Score, answer: Wording | None) -> dict[str, Finding]:
    no_directing = _no_directing(words, result)
    reflection = _reflection(words, result, no_directing)
    return {
        "reflections": reflection,
        "suspended_perspective": _suspended(words, result, no_directing),
        **({} if answer is None else {"affirmed": _affirmed(result, reflection.shown, answer)}),
        "open_questions": _open_question(words, result),
        "no_directing": no_directing,
    }


def _context(turns: Sequence[Turn], words: Sequence[Wording], index: int) -> list[str]:
    """The turns before, where what a helper's backchannel interrupted is one turn again."""
    merged: list[tuple[str, str]] = []
    for at in range(index - 1, -1, -1):
        turn = turns[at]
        if turn.role == "assistant" and words[at].is_backchannel:
            continue
        if merged and merged[0][0] == turn.role:
            merged[0] = (turn.role, f"{turn.text} {merged[0][1]}")
        elif len(merged) == _CONTEXT_TURNS:
            break
        else:
            merged.insert(0, (turn.role, turn.text))
    return [text for _, text in merged]


def _listening(turns: Sequence[Turn], words: Sequence[Wording]) -> tuple[float, str]:
    # A file that gives only starts leaves its last turn without a length.
    timed = all(t.duration is not None for t in turns[:-1]) and any(t.duration for t in turns)
    sizes = [t.duration or 0 if timed else len(w) for t, w in zip(turns, words, strict=True)]
    talking = sum(
        size
        for size, turn, wording in zip(sizes, turns, words, strict=True)
        if turn.role == "assistant" and not wording.is_backchannel
    )
    return 1 - talking / (sum(sizes) or 1), "time" if timed else "words"


def _rate(turns: Sequence[AssessedTurn], skill: str) -> float:
    shown = [turn.skills[skill].shown for turn in turns if skill in turn.skills]
    return fmean(shown) if shown else float(skill in AVOIDANCES)


@cache
def _shipped_critic() -> Critic:
    return Critic.load()


def assess(conversation: Conversation, *, critic: Critic | None = None) -> Assessment:
    """The helper is the `assistant`. Backchannels are marked, and count toward no rate."""
    if not isinstance(conversation, Conversation):
        raise EmpbotError("assess takes one Conversation, such as read_conversations yields")
    turns, words = conversation.turns, [Wording(turn.text) for turn in conversation.turns]
    if not any(turn.is_reply for turn in turns):
        raise EmpbotError(f"the conversation {conversation.id!r} has no turn of the helper's")
    counted = [i for i, turn in enumerate(turns) if turn.is_reply and not words[i].is_backchannel]
    scores = (critic or _shipped_critic()).score_many(
        [turns[index].text for index in counted], [_context(turns, words, i) for i in counted]
    )
    results, assessed = dict(zip(counted, scores, strict=True)), []
    for index, turn in enumerate(turns):
        plain = (turn.role, turn.speaker, turn.text, turn.start, words[index].is_backchannel)
        if result := results.get(index):
            answered = index + 1 < len(turns) and turns[index + 1].role == "user"
            found = _findings(words[index], result, words[index + 1] if answered else None)
            assessed.append(AssessedTurn(*plain, result.score, found))
        else:
            assessed.append(AssessedTurn(*plain))
    listening, source = _listening(turns, words)
    rates = {skill: _rate(assessed, skill) for skill in TURN_SKILLS} | {"listening": listening}
    skills = {skill: round(rate, 4) for skill, rate in rates.items()}
    overall = round(fmean(rates.values()), 4)
    return Assessment(conversation.id, overall, skills, source, tuple(assessed))
