"""Scored replies as HTML, with their rationales highlighted."""

from collections.abc import Sequence
from typing import Any

from empbot.conversation import Exchange
from empbot.report.templates import highlighted, render


def scores_html(
    scored: Sequence[tuple[Exchange, dict[str, Any]]], summary: Sequence[Sequence[str]] = ()
) -> str:
    rows = []
    for exchange, result in scored:
        spans = [(*span, name) for name, m in result["mechanisms"].items() for span in m["spans"]]
        rows.append((exchange, result, highlighted(exchange.reply, spans)))
    return render("scores.html", rows=rows, summary=summary)
