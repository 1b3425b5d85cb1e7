"""The HTML under the chat. `gr.HTML` does not sanitise, so all text is escaped here."""

from collections.abc import Sequence
from html import escape

from empbot.chat.reply import Reply

_FIXED = {
    "safety": "This is a fixed safety message, not a generated one.",
    "identity": "This is a fixed answer about what EmpBot is, not a generated one.",
}


def _score(score: float) -> str:
    return f'<meter value="{score:.2f}" aria-label="Empathy score"></meter> <b>{score:.2f}</b>'


def summary(reply: Reply, emotions: Sequence[str]) -> str:
    if reply.score is None:
        return f"<p><span>{_FIXED[reply.kind]}</span></p>"
    sensed = ", ".join([name for name in emotions if name != "neutral"][:3]) or "none clearly"
    return (
        f"<p><span>Sentiment sensed <b>{reply.sentiment}</b></span>"
        f"<span>Emotions sensed <b>{escape(sensed)}</b></span>"
        f"<span>Empathy of this reply {_score(reply.score)}</span></p>"
    )


def other_candidates(reply: Reply | None) -> str:
    if reply is None or len(reply.candidates) < 2:
        return "<p>None for this turn.</p>"
    rows = (
        f"<li><span>{escape(candidate.text)}</span><span>{_score(candidate.score)}</span></li>"
        for candidate in reply.candidates[1:]
    )
    return f"<ol>{''.join(rows)}</ol>"
