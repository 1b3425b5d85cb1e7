"""`POST /v1/chat/completions`: its request, and its answer whole or as a stream."""

import json
import re
import time
import uuid
from collections.abc import Iterator, Sequence
from typing import Annotated, Any, Literal

from pydantic import BaseModel, Field

from empbot.chat.reply import Reply
from empbot.conversation import Turn
from empbot.errors import EmpbotError
from empbot.safety.labels import Crisis
from empbot.safety.risk import Level
from empbot.web.messages import MessageList, spoken_turns
from empbot.web.models import Models

_MOST_CHOICES = 8
_EXAMPLE: dict[str, Any] = {"messages": [{"role": "user", "content": "I failed my exam."}]}


class StreamOptions(BaseModel):
    include_usage: bool | None = None


class ChatRequest(BaseModel, json_schema_extra={"examples": [_EXAMPLE]}):
    """Other fields, such as `temperature`, are accepted and ignored, as front ends send them."""

    messages: MessageList
    model: Annotated[Any, Field(description="One of /v1/models. Any other gets the first.")] = None
    stream: bool | None = None
    stream_options: StreamOptions | None = None
    seed: int | None = None
    n: Annotated[int, Field(ge=1, le=_MOST_CHOICES)] | None = None

    def turns(self) -> list[Turn]:
        turns = spoken_turns(self.messages)
        if not turns or turns[-1].role != "user":
            raise EmpbotError("the last message must be the user's")
        return turns

    def seeds(self) -> list[int | None]:
        return [None if self.seed is None else self.seed + i for i in range(self.n or 1)]


class Answer(BaseModel):
    role: Literal["assistant"] = "assistant"
    content: str


class Choice(BaseModel):
    index: int
    message: Answer
    finish_reason: Literal["stop"] = "stop"


class Usage(BaseModel):
    """In the generator's tokens. Candidates that were not chosen are not counted."""

    prompt_tokens: int
    completion_tokens: int
    total_tokens: int


class Details(BaseModel, from_attributes=True):
    """About the first choice."""

    kind: str
    score: float | None
    risk: Level
    crisis: Crisis | None


class Completion(BaseModel):
    id: str
    object: Literal["chat.completion"] = "chat.completion"
    created: int
    model: str
    choices: list[Choice]
    usage: Usage
    empbot: Details


def _usage(models: Models, turns: Sequence[Turn], replies: Sequence[Reply]) -> Usage:
    prompts = models.bot._generator.prompts
    read = len(prompts.prompt_ids(turns))
    written = sum(len(prompts.reply_ids(reply.text)) for reply in replies)
    return Usage(prompt_tokens=read, completion_tokens=written, total_tokens=read + written)


def completion(models: Models, turns: Sequence[Turn], seeds: Sequence[int | None]) -> Completion:
    replies = [models.reply(turns, seed) for seed in seeds]
    return Completion(
        id=f"chatcmpl-{uuid.uuid4().hex}",
        created=int(time.time()),
        model=models.name,
        choices=[Choice(index=i, message=Answer(content=r.text)) for i, r in enumerate(replies)],
        usage=_usage(models, turns, replies),
        empbot=Details.model_validate(replies[0]),
    )


def events(whole: Completion, options: StreamOptions | None) -> Iterator[str]:
    """A reply exists only once its rivals have been ranked, so its words come together."""
    envelope = whole.model_dump(exclude={"choices", "usage"}) | {"object": "chat.completion.chunk"}

    def event(**fields: object) -> str:
        return f"data: {json.dumps(envelope | fields)}\n\n"

    for choice in whole.choices:
        words = ({"content": word} for word in re.findall(r"\s*\S+", choice.message.content))
        for delta in ({"role": "assistant", "content": ""}, *words, {}):
            ending = None if delta else "stop"
            yield event(choices=[{"index": choice.index, "delta": delta, "finish_reason": ending}])
    # Only on request, since a client that has not asked expects a choice in every chunk.
    if options and options.include_usage:
        yield event(choices=[], usage=whole.usage.model_dump())
    yield "data: [DONE]\n\n"
