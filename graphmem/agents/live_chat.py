"""What each framework's adapter does around a turn: store it, and recall for it."""

from collections.abc import Sequence

from graphmem import arguments, limits
from graphmem.aio import AsyncMemory, in_thread
from graphmem.errors import InputError
from graphmem.ingest.readers import to_messages
from graphmem.memory import Memory
from graphmem.model import Visibility
from graphmem.view import View


class LiveChat:
    """Frameworks store a question before they recall for it, so it would be its own best match.

    Until it is answered, recall therefore reads the memory as it was just before.
    """

    def __init__(
        self, memory: Memory | AsyncMemory, budget: int, visibility: Visibility = "team"
    ) -> None:
        self._memory, self._budget = memory, arguments.count("budget", budget)
        self._visibility: Visibility = arguments.one_of("visibility", visibility, Visibility)
        self._before_question: dict[str | None, View] = {}
        if visibility == "private" and memory.actor is None:
            raise InputError("a private chat needs a memory with an actor")

    async def store(
        self, messages: Sequence[object], session_id: str | None, *, latest: bool = True
    ) -> None:
        """Return once the text is durable. The chat never waits for its facts."""

        def add(memory: Memory) -> None:
            if not (turns := to_messages(messages)):
                return
            if latest and turns[-1].role == "user":
                self._before_question[session_id] = memory.as_of()
            elif latest and turns[-1].role == "assistant":
                self._before_question.pop(session_id, None)
            memory.add(turns, session_id=session_id, visibility=self._visibility, wait=False)

        await in_thread(self._memory, add)

    async def recall(self, messages: Sequence[object], session_id: str | None = None) -> str:
        """The context for the user's latest words, or "" if they have said none."""

        def context(memory: Memory) -> str:
            turns = (turn for each in reversed(messages) for turn in reversed(to_messages([each])))
            query = next((turn.content for turn in turns if turn.role == "user"), "").strip()
            if not query:
                return ""
            reader = self._before_question.get(session_id, memory)
            return reader.context(query[: limits.QUERY_CHARS], budget=self._budget).text

        return await in_thread(self._memory, context)
