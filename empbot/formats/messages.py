"""Lists of messages, as OpenAI and ShareGPT write them."""

from collections.abc import Iterator, Mapping
from typing import Any

from empbot.formats.columns import MESSAGE_LISTS, find_column
from empbot.formats.roles import is_spoken, known_role
from empbot.formats.rows import Row
from empbot.formats.speech import Utterance, seconds

_SPEAKER = ("role", "from", "speaker", "sender", "author")


def message_list(fields: Mapping[str, Any]) -> str | None:
    """The field that holds a whole conversation, if one does."""
    for name in MESSAGE_LISTS:
        value = fields.get(name)
        first = value[0] if isinstance(value, list) and value else None
        if isinstance(first, dict) and find_column([*first], *_SPEAKER):
            return name
    return "messages" if "messages" in fields and "reply" not in fields else None


def content_text(content: object, row: Row) -> str:
    if content is None or isinstance(content, str):
        return content or ""
    if isinstance(content, list) and all(isinstance(block, dict) for block in content):
        return "\n".join(filter(None, (content_text(block.get("text"), row) for block in content)))
    raise row.error("a message's content must be text, or a list of text blocks")


def message_utterances(row: Row, name: str) -> Iterator[Utterance]:
    messages = row.fields[name]
    if not isinstance(messages, list) or not all(isinstance(each, dict) for each in messages):
        raise row.error(f'"{name}" must be a list of {{"role", "content"}} objects')
    for message in messages:
        keys = [*message]
        speaker = message.get(find_column(keys, *_SPEAKER))
        if not isinstance(speaker, str | int) or not str(speaker).strip():
            raise row.error('a message has no "role"')
        content = find_column(keys, "content", "value", "text", "message", "utterance")
        if not is_spoken(str(speaker)):
            continue
        if content is None and "tool_calls" not in message and "function_call" not in message:
            raise row.error('a message has no "content"')
        text = content_text(message.get(content), row).strip()
        if text or known_role(str(speaker)) == "user":
            start, end = seconds(message.get("start")), seconds(message.get("end"))
            yield Utterance(str(speaker).strip(), text, row, start, end, message.get("weight") != 0)
