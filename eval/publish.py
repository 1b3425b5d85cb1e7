"""Writes the published figures from eval/results/: python eval/publish.py

The words around them are in eval/templates/.
"""

import json
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from jinja2 import Environment, FileSystemLoader, StrictUndefined

from empbot.metrics.preference import Key, key_path, tally
from empbot.storage.atomic import write_text

HERE = Path(__file__).parent
ROOT = HERE.parent
_HEADLINES = re.compile(r"(?<=\n## Results\n\n).*?(?=\n## )", re.DOTALL)


def number(value: float | Mapping[str, float], decimals: int = 2) -> str:
    return f"{value['value'] if isinstance(value, Mapping) else value:,.{decimals}f}"


def percent(value: float | Mapping[str, float], decimals: int = 0) -> str:
    return f"{value['value'] if isinstance(value, Mapping) else value:.{decimals}%}"


def interval(estimate: Any, decimals: int = 2, scale: int = 1, unit: str = "") -> str:
    """`estimate` has a value, a low and a high, by those names or in that order."""
    if isinstance(estimate, Mapping):
        estimate = [estimate[part] for part in ("value", "low", "high")]
    value, low, high = (number(scale * each, decimals) for each in estimate)
    return f"{value}{unit} ({low} to {high})"


def share(estimate: Any, decimals: int = 0) -> str:
    return interval(estimate, decimals, 100, "%")


def pages() -> dict[Path, str]:
    """Each file that holds figures, with the text that it should have."""
    templates = Environment(
        loader=FileSystemLoader(HERE / "templates"),
        undefined=StrictUndefined,
        trim_blocks=True,
        keep_trailing_newline=True,
    )
    templates.filters |= {"n": number, "pc": percent, "interval": interval, "share": share}
    figures = {
        path.stem.replace("-", "_"): json.loads(path.read_bytes())
        for path in HERE.glob("results/*.json")
    }
    figures["blind"] = {
        sheet.stem: tally([sheet], Key.read(key_path(sheet)))
        for sheet in HERE.glob("readings/*.csv")
    }
    results, headlines = (
        templates.get_template(f"{name}.md.jinja").render(figures)
        for name in ("results", "headlines")
    )
    readme = (ROOT / "README.md").read_text(encoding="utf-8")
    before, after = _HEADLINES.split(readme)
    return {ROOT / "docs/results.md": results, ROOT / "README.md": before + headlines + after}


if __name__ == "__main__":
    for path, text in pages().items():
        write_text(path, text)
