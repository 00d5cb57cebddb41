"""Requests to a server that speaks the OpenAI chat API. No other module sends anything, or sees the key."""

import json
import os
import re
from dataclasses import dataclass
from typing import Any

from softcount.errors import InputError, RunError
from softcount.labels.language_model.prompt import Prompt

KEY_VARIABLE = "OPENAI_API_KEY"
NO_KEY = "none"  # The library insists on a key, and a server that needs none ignores it.
RETRIES = 4  # With the library's back-off they span about eight seconds, or as long as the server asks for.
SAMPLING = {"temperature": 0, "max_completion_tokens": 4096}  # which leaves room for reasoning, but ends a ramble
REFUSALS = (400, 403, 413, 422)  # statuses that concern one row, once the server has replied to another
QUOTED_CHARACTERS = 200
KEY_PIECE = 6  # A word that has so many characters of the key in a row is not quoted.


@dataclass(frozen=True)
class Reply:
    label: str | None = None
    quoted: str = ""  # the start of a reply that gives no class
    failure: str = ""  # why no reply came


class Chat:
    def __init__(self, endpoint: str, prompt: Prompt, timeout: float) -> None:
        try:
            import openai
        except ImportError:
            raise InputError("A language model needs the llm extra: pip install 'softcount[llm]'") from None
        self._key = os.environ.get(KEY_VARIABLE, "").strip()
        if not (self._key.isascii() and self._key.isprintable()):
            raise InputError(f"{KEY_VARIABLE} holds a character that no key has, such as a line break. Set it again.")
        self._endpoint, self._prompt = endpoint, prompt
        self._client = openai.OpenAI(
            base_url=endpoint.rstrip("/").removesuffix("/chat/completions"),
            api_key=self._key or NO_KEY,
            timeout=timeout,
            max_retries=RETRIES,
            # By default, rows would go on to wherever a redirect or a proxy in the environment leads.
            http_client=openai.DefaultHttpxClient(follow_redirects=False, trust_env=False),
        )
        schema = {"response_format": prompt.response_format}
        self._variants: list[dict[str, Any]] = [schema | SAMPLING, SAMPLING, schema, {}]

    @property
    def has_replied(self) -> bool:
        """Until it has, it is not known which parameters the server takes, and requests must go one at a time."""
        return len(self._variants) == 1

    def close(self) -> None:
        self._client.close()

    def ask(self, text: str) -> Reply:
        """Raises if no other row would fare better."""
        for parameters in self._variants:
            status, body = self._post(text, parameters)
            if not _may_refuse_parameter(status, body):
                break
        if status == 200 and (content := _content(body)) is not None:
            self._variants = [parameters]
            label = self._prompt.label_in(content)
            return Reply(label, quoted="" if label else self._quoted(content))
        self._raise_if_hopeless(status, body)
        if status == 200:
            return Reply(failure=f"the reply was no chat completion: {self._quoted(body)}")
        complaint = f"status {status}: {self._quoted(_complaint(body))}" if status else body
        # A filter that refuses a row will do so again. As a failure, the row would come first in every later run.
        return Reply(quoted=complaint) if status in REFUSALS and self.has_replied else Reply(failure=complaint)

    def _post(self, text: str, parameters: dict[str, Any]) -> tuple[int, str]:
        """The status and the body, or 0 and what went wrong. The library's errors stop here: they may hold the key."""
        import openai

        messages: Any = self._prompt.messages(text)
        try:
            completions = self._client.chat.completions.with_raw_response
            return 200, completions.create(model=self._prompt.model, messages=messages, **parameters).text
        except openai.APIStatusError as error:
            return error.status_code, error.response.text
        except openai.APITimeoutError:
            return 0, "it timed out, so a larger --request-timeout may help"
        except openai.APIConnectionError as error:
            cause = self._quoted(str(error.__cause__))
            if type(error.__cause__).__name__ != "ConnectError" or self.has_replied:
                return 0, f"the connection failed: {cause}"
        raise RunError(f"Cannot connect to {self._endpoint} ({cause}). Check --endpoint. No proxy is used.")

    def _raise_if_hopeless(self, status: int, body: str) -> None:
        """Once a server has replied, 403 or 404 may concern only one row."""
        if status == 401 or (status == 403 and not self.has_replied):
            problem = f"refused the key in {KEY_VARIABLE}" if self._key else f"wants a key. Set {KEY_VARIABLE}"
            raise InputError(f"The server at {self._endpoint} {problem} (status {status}).")
        if 300 <= status < 400:
            raise InputError(
                f"The server at {self._endpoint} redirects to another address, and rows are sent only to the one that "
                "you name. Give the final address as --endpoint."
            )
        if status in (404, 405) and not self.has_replied:
            raise InputError(
                f"The server at {self._endpoint} has no model {self._prompt.model!r}, or no chat API there "
                f"({self._quoted(_complaint(body))}). Check --teacher, and --endpoint, which mostly ends in /v1."
            )

    def _quoted(self, said: str) -> str:
        """Some of a server's words, on one line, and without the key or any part of it that they echo."""
        words = "".join(one if one.isprintable() else " " for one in said[: 10 * QUOTED_CHARACTERS]).split()
        size = min(KEY_PIECE, len(self._key))
        pieces = {self._key[at : at + size] for at in range(len(self._key) - size + 1)} - {""}
        shown = " ".join("[key]" if any(piece in word for piece in pieces) else word for word in words)
        return shown[:QUOTED_CHARACTERS]


def _may_refuse_parameter(status: int, body: str) -> bool:
    return status in (400, 422) or (status >= 500 and bool(re.search("response_format|schema", body)))


def _content(body: str) -> str | None:
    """None if this is no chat completion. A model that declines, or only reasons, has an empty one."""
    try:
        content = json.loads(body)["choices"][0]["message"].get("content")
        if isinstance(content, list):
            return "\n".join(part["text"] for part in content if part.get("type") == "text")
    except (ValueError, LookupError, TypeError, AttributeError):
        return None
    return content if isinstance(content, str) else ""


def _complaint(body: str) -> str:
    try:
        return str(json.loads(body)["error"]["message"])
    except (ValueError, LookupError, TypeError):
        return body
