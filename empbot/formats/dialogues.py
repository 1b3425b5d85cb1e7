"""Conversations and replies from JSONL: OpenAI `messages`, context and reply pairs, or texts."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from empbot.conversation import Conversation, Exchange, Role, Turn, alternating
from empbot.formats.jsonl import Row, read_rows

_ROLES: dict[str, Role] = {"user": "user", "assistant": "assistant"}
_NOT_SPOKEN = ("system", "developer", "tool", "function")


def _content(content: object, row: Row) -> str:
    if content is None or isinstance(content, str):
        return content or ""
    if isinstance(content, list) and all(isinstance(block, dict) for block in content):
        return "\n".join(filter(None, (_content(block.get("text"), row) for block in content)))
    raise row.error("a message's content must be text, or a list of text blocks")


def _turns(messages: object, row: Row) -> tuple[Turn, ...]:
    if not isinstance(messages, list) or not all(isinstance(each, dict) for each in messages):
        raise row.error('"messages" must be a list of {"role", "content"} objects')
    turns: list[Turn] = []
    for message in messages:
        name = str(message.get("role")).strip().lower()
        if name in _NOT_SPOKEN:
            continue
        if name not in _ROLES:
            raise row.error(f"unknown role {message.get('role')!r}; use user or assistant")
        if "content" not in message and "tool_calls" not in message:
            raise row.error('a message has no "content"')
        text = _content(message.get("content"), row).strip()
        turn = Turn(_ROLES[name], text, is_target=message.get("weight") != 0)
        if not text and turn.role == "assistant":
            continue
        if turns and (turns[-1].role, turns[-1].is_target) == (turn.role, turn.is_target):
            turns[-1] = replace(turn, text=f"{turns[-1].text} {text}".strip())
        else:
            turns.append(turn)
    return tuple(turns)


def _conversation(row: Row) -> Conversation:
    if "messages" not in row.fields:
        raise row.error(f'no "messages" among the fields {sorted(row.fields)}')
    emotion = row.fields.get("emotion")
    if not isinstance(emotion, str | None):
        raise row.error('"emotion" must be text')
    turns = _turns(row.fields["messages"], row)
    return Conversation(row.id, turns, (emotion or "").strip().lower() or None)


def read_conversations(path: Path) -> Iterator[Conversation]:
    return map(_conversation, read_rows(path))


def read_prompts(path: Path) -> Iterator[Conversation]:
    """Conversations that await the assistant's next reply."""
    for row in read_rows(path):
        conversation = _conversation(row)
        if not conversation.turns or conversation.turns[-1].role != "user":
            raise row.error("the last message must be the user's")
        if not conversation.turns[-1].text:
            raise row.error("the user's last message is empty")
        yield conversation


def _pair(row: Row) -> Exchange:
    name = next((name for name in ("reply", "text") if name in row.fields), None)
    if name is None:
        raise row.error(f'no "reply", "text" or "messages" among the fields {sorted(row.fields)}')
    reply, context = row.fields[name], row.fields.get("context")
    if not isinstance(reply, str):
        raise row.error(f'"{name}" must be text')
    texts = [] if context is None else context if isinstance(context, list) else [context]
    if not all(isinstance(text, str) for text in texts):
        raise row.error('"context" must be text, or a list of texts')
    return Exchange(row.id, alternating(texts), reply)


def read_exchanges(path: Path) -> Iterator[Exchange]:
    """Each reply to score: a row's one reply, or every assistant turn of its conversation."""
    for row in read_rows(path):
        if "messages" not in row.fields:
            yield _pair(row)
        elif exchanges := list(_conversation(row).exchanges()):
            yield from exchanges
        else:
            raise row.error("the conversation has no assistant turn to score")
