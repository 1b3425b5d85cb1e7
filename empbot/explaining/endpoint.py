"""A language model behind an OpenAI-compatible endpoint."""

import logging
import os
import time
from collections.abc import Sequence

import httpx

from empbot.errors import EmpbotError, first_line
from empbot.explaining.asking import Opinion, ask

_PAUSES = (0.5, 2.0)
"""Seconds before each retry."""
_WORTH_RETRYING = (408, 409, 429, 500, 502, 503, 504)


class Endpoint:
    def __init__(self, url: str, model: str | None, timeout: float) -> None:
        try:
            base = httpx.URL(url)
        except httpx.InvalidURL as error:
            raise EmpbotError(f"the endpoint is not a URL: {first_line(error)}") from error
        if base.scheme not in ("http", "https") or not base.host:
            raise EmpbotError("the endpoint must start with http:// or https://")
        if not model:
            raise EmpbotError("an endpoint needs the name of its model; give --llm")
        path = base.path.rstrip("/").removesuffix("/chat/completions")
        self._url = base.copy_with(path=f"{path}/chat/completions")
        self._model, self._timeout = model, timeout
        # Not OPENAI_API_KEY, which would then go to whatever endpoint is named.
        key = os.environ.get("EMPBOT_LLM_KEY", "").strip()
        if not key.isascii() or not key.isprintable():
            raise EmpbotError("EMPBOT_LLM_KEY must be printable ASCII")
        self._headers = {"Authorization": f"Bearer {key}"} if key else {}
        logging.getLogger("empbot").warning(
            "The text is sent to %s, so it leaves this machine unless that is here.", base.host
        )

    def _try(self, prompt: str) -> tuple[str | None, str]:
        """The answer, or the reason to try again."""
        body = {"model": self._model, "messages": [{"role": "user", "content": prompt}]}
        try:
            response = httpx.post(
                self._url, json=body, headers=self._headers, timeout=self._timeout
            )
        except httpx.TimeoutException:
            return None, f"timed out after {self._timeout:g} s"
        except httpx.HTTPError as error:
            return None, f"cannot be reached ({first_line(error)})"
        problem = f"answered {response.status_code} {response.reason_phrase}"
        if response.status_code in _WORTH_RETRYING:
            return None, problem
        if not response.is_success:
            raise EmpbotError(
                f"{self._url.host} {problem}; check the URL, --llm and EMPBOT_LLM_KEY"
            )
        try:
            return str(response.json()["choices"][0]["message"]["content"] or ""), ""
        except (ValueError, LookupError, TypeError):
            return None, "sent something that is not a chat completion"

    def opinion(self, text: str, labels: Sequence[str]) -> Opinion:
        return ask(self._complete, text, labels)

    def _complete(self, prompt: str) -> str:
        for pause in (0, *_PAUSES):
            time.sleep(pause)
            answer, problem = self._try(prompt.encode(errors="replace").decode())
            if answer is not None:
                return answer
        raise EmpbotError(f"{self._url.host} {problem}, {len(_PAUSES) + 1} times")
