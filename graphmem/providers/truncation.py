"""Finds out whether a server dropped part of a prompt without saying so, as Ollama does.

Ollama cuts the start of a prompt that is longer than its context, or cuts it later to make room for
the reply. Its count of a prompt's tokens never passes the context's size. So when the counts look
suspect, the prompt is sent again with padding as long as the reply, to see if the count keeps up.
"""

from dataclasses import dataclass

from graphmem.model import Usage

_MOST_CHARS_A_TOKEN = 6
_SMALL_CONTEXT = 2000


@dataclass(frozen=True)
class Reading:
    """A prompt, and what the server said that it had read and written."""

    messages: list[dict[str, str]]
    usage: Usage
    by_ollama: bool

    @property
    def total(self) -> int:
        return self.usage.prompt_tokens + self.usage.completion_tokens

    @property
    def prompt_is_suspect(self) -> bool:
        """Whether its count is a round number, or too low for its text."""
        read = self.usage.prompt_tokens
        too_low = sum(len(m["content"]) for m in self.messages) > _MOST_CHARS_A_TOKEN * read
        if read > _SMALL_CONTEXT and (too_low or read % 500 == 0):
            return True
        return read > 0 and read % 512 in (0, 511)

    @property
    def reply_is_suspect(self) -> bool:
        """Whether it ran past a power of two, which the size of a context usually is."""
        return (
            self.by_ollama and self.total.bit_length() > self.usage.prompt_tokens.bit_length() > 8
        )

    def padded(self) -> list[dict[str, str]]:
        first, *rest = self.messages
        tokens = 20 + (self.usage.completion_tokens if self.by_ollama else 0)
        return [{**first, "content": first["content"] + " x" * tokens}, *rest]

    def was_cut(self, padded_count: int) -> bool:
        if self.by_ollama and padded_count < self.total:
            return True
        return padded_count == self.usage.prompt_tokens
