"""From files of conversations to their assessments, for the command line and the page."""

import json
from collections import Counter
from collections.abc import Sequence
from dataclasses import asdict, replace
from pathlib import Path

from empbot.conversation import Conversation
from empbot.errors import EmpbotError
from empbot.formats.dialogues import open_reader, whole_conversations
from empbot.formats.options import ReadOptions
from empbot.formats.rows import Say
from empbot.scoring.skills import Assessment


def conversations_in(paths: Sequence[Path], options: ReadOptions, say: Say) -> list[Conversation]:
    """In order. Where files repeat an id, each gets its file's name in front."""
    found: list[tuple[Path, Conversation]] = []
    for path in paths:
        with open_reader(path, options, say) as reader:
            for conversation in whole_conversations(reader):
                if any(turn.is_reply for turn in conversation.turns):
                    found.append((path, conversation))
                else:
                    say(f"{path}: skipped {conversation.id!r}, where the helper never speaks")
        if not found or found[-1][0] != path:
            raise EmpbotError(f"{path} has no turn of the helper's to assess")
    uses = Counter(conversation.id for _, conversation in found)
    return [
        replace(each, id=f"{path}:{each.id}") if uses[each.id] > 1 and paths[1:] else each
        for path, each in found
    ]


def as_json(assessments: Sequence[Assessment]) -> str:
    return json.dumps([*map(asdict, assessments)], indent=2) + "\n"
