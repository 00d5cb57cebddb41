"""The options of a teacher that is a language model."""

from dataclasses import dataclass
from typing import Annotated
from urllib.parse import urlsplit

from msgspec import Meta

from softcount.jobs.options import ASKED_ROWS, LANGUAGE_MODEL, TeacherOptions
from softcount.option import option, refuse_without

EXAMPLE_URL = "http://localhost:8080/v1"


@dataclass(frozen=True, kw_only=True)
class LanguageModelOptions(TeacherOptions):
    endpoint: str | None = option(
        None,
        f"The URL of the OpenAI chat API to which rows are sent for llm:MODEL, such as {EXAMPLE_URL}. There is no "
        "default. Any key is read from OPENAI_API_KEY.",
        "circumstance",
    )
    instructions: str | None = option(None, "What to tell the language model about the task, besides the classes.")
    concurrency: Annotated[int, Meta(ge=1, le=256)] = option(
        4, "How many requests the language model gets at once.", "circumstance"
    )
    request_timeout: Annotated[float, Meta(gt=0, le=86_400)] = option(
        120.0, "How many seconds to wait for the language model before a request is tried again.", "circumstance"
    )

    @property
    def language_model(self) -> str:
        """Its name at the endpoint."""
        return (self.teacher or "").removeprefix(LANGUAGE_MODEL)

    @property
    def budget(self) -> int:
        """The most rows that one run sends."""
        return self.teacher_rows or ASKED_ROWS

    def check_teacher(self) -> None:
        super().check_teacher()
        own = ["endpoint", "instructions", "concurrency", "request_timeout"]
        refuse_without(self, own, "--teacher llm:MODEL", self.teacher_is_language_model)
        if not self.teacher_is_language_model:
            return
        if not self.language_model.strip():
            raise ValueError("Name the language model as its server does, as in --teacher llm:llama3.2.")
        if not self.endpoint:
            raise ValueError(f"Rows are sent only to an address that you name. Give --endpoint, such as {EXAMPLE_URL}.")
        if not _is_plain_url(self.endpoint):  # The message must not repeat it.
            raise ValueError(
                f"--endpoint must be a URL like {EXAMPLE_URL}, with no user, password or query. "
                "Put any key in OPENAI_API_KEY."
            )


def _is_plain_url(url: str) -> bool:
    try:
        parts = urlsplit(url)
        has_address = parts.scheme in ("http", "https") and bool(parts.hostname) and parts.port != 0
    except ValueError:
        return False
    return has_address and url.isprintable() and not set(url) & set("@?#\\ ")
