"""The adapters, in the real frameworks, with scripted models.

They share one file, and import inside each test, since each framework takes seconds to import.
"""

import asyncio
import importlib
import io
import runpy
import sys
from pathlib import Path
from types import SimpleNamespace
from unittest.mock import AsyncMock

import pytest

from graphmem import ConfigError, InputError
from tests.support import command
from tests.support.scripted_model import ScriptedModel, values

embedded, embedded_held_open = command.embedded, command.embedded_held_open
in_empty_folder = command.in_empty_folder

EXAMPLES = Path(__file__).parents[2] / "examples"
SECRET = "Deploy with DB_PASS=swordfish"


@pytest.fixture
def ana(embedded):
    return embedded.in_space(embedded.space, actor="assistant")


def turns(memory, session="chat"):
    return [(turn.role, turn.content) for turn in memory.session(session).messages]


def run_example(monkeypatch, name, *arguments):
    """Two chats: the first is told something, and the second is asked about it."""
    monkeypatch.setattr("sys.argv", [name, *arguments])
    for line in ("I live in Porto.\n", "Where do I live?\n"):
        monkeypatch.setattr("sys.stdin", io.StringIO(line))
        runpy.run_path(str(EXAMPLES / name), run_name="__main__")


def assert_recalled(memory, prompt):
    assert "Porto" in prompt
    assert prompt.count("Where do I live?") == 1
    assert values(memory.facts("user", "residence")) == ["Porto"]


@pytest.mark.parametrize(
    ("module", "package", "extra"),
    [
        ("openai_agents", "agents", "openai-agents"),
        ("pydantic_ai", "pydantic_ai", "pydantic-ai"),
        ("llama_index", "llama_index.core.base.llms.types", "llama-index"),
    ],
)
def test_a_missing_extra_is_named(module, package, extra, monkeypatch):
    monkeypatch.setitem(sys.modules, package, None)
    monkeypatch.delitem(sys.modules, f"graphmem.agents.{module}", raising=False)
    with pytest.raises(ConfigError, match=rf"pip install \"\.\[{extra}\]\""):
        importlib.import_module(f"graphmem.agents.{module}")


@pytest.mark.parametrize(
    ("name", "model"),
    [("openai_agents_session.py", "scripted"), ("pydantic_ai_toolset.py", "openai-chat:scripted")],
)
def test_an_example_recalls_an_earlier_chat(name, model, ana, monkeypatch, capsys):
    with ScriptedModel("Noted.", "In Porto.") as server:
        monkeypatch.setenv("OPENAI_BASE_URL", server.url)
        monkeypatch.setenv("OPENAI_API_KEY", "unused")
        run_example(monkeypatch, name, model)
    assert capsys.readouterr().out == "Noted.\nIn Porto.\n"
    assert_recalled(ana, server.prompts[1])
    assert "Be brief." in server.prompts[1]
    assert len(server.requests[0]["tools"]) == 3


class TestOpenAIAgents:
    def run(self, memory, session, prompt, *steps):
        """Each step is the model's words, or a tool's name and arguments."""
        from agents import Agent, RunConfig, Runner, testing

        from graphmem.agents.openai_agents import memory_tools

        model = testing.ScriptedModel(
            [testing.assistant_message(step)]
            if isinstance(step, str)
            else [testing.function_call(*step, call_id=f"call-{number}")]
            for number, step in enumerate(steps)
        )
        agent = Agent("a", instructions="Hi.", model=model, tools=memory_tools(memory, prefix="m_"))
        config = RunConfig(call_model_input_filter=session.recall, tracing_disabled=True)
        asyncio.run(Runner.run(agent, prompt, session=session, run_config=config))
        return model.last_call

    def session(self, memory, **options):
        from agents import SQLiteSession

        from graphmem.agents.openai_agents import GraphmemSession

        return GraphmemSession(memory, SQLiteSession("chat"), **options)

    def test_the_model_gets_its_history_whole_and_the_memory_gets_no_secret(self, ana):
        ana.remember("The vault is in Oslo.", visibility="private")
        session, search = self.session(ana), ("m_search", {"query": "vault"})
        self.run(ana, session, SECRET, search, "Done.")
        call = self.run(ana, session, "Where is the vault?", "Hm.")

        asked, called, result, *_ = call.input
        assert asked["content"] == SECRET
        assert called["call_id"] == result["call_id"]
        assert "Oslo" in result["output"]
        assert call.system_instructions.startswith("Hi.\n\n<memory>")
        assert "Oslo" in call.system_instructions
        assert turns(ana) == [
            ("user", "Deploy with DB_PASS=[REDACTED]"),
            ("tool", 'm_search({"query":"vault"})'),
            ("tool", "[recalled memory]"),
            ("assistant", "Done."),
            ("user", "Where is the vault?"),
            ("assistant", "Hm."),
        ]

    def test_a_wrong_call_is_answered_and_a_private_one_is_not_copied(self, ana):
        private = "m_remember", {"text": "The vault is in Oslo.", "visibility": "private"}
        call = self.run(ana, self.session(ana), "Note it.", ("m_search", {}), private, "Done.")
        assert call.input[2]["output"].startswith("Error: query")
        assert [fact.text for fact in ana.facts()] == ["The vault is in Oslo."]
        assert "Oslo" not in str(turns(ana))

    def test_popping_and_clearing_change_the_history_alone(self, ana):
        session = self.session(ana, visibility="private")
        self.run(ana, session, "I live in Porto.", "Noted.")
        assert asyncio.run(session.pop_item())["role"] == "assistant"
        assert asyncio.run(session.get_items()) == [{"role": "user", "content": "I live in Porto."}]
        asyncio.run(session.clear_session())
        assert len(self.run(ana, session, "Yes.", "Good.").input) == 1
        self.run(ana, session, "Yes.", "Good.")

        said = [text for _, text in turns(ana)]
        assert said == ["I live in Porto.", "Noted.", "Yes.", "Good.", "Yes.", "Good."]
        ana.flush()
        assert values(ana.facts("user", "residence")) == ["Porto"]
        assert ana.in_space(ana.space, actor="another").search("Porto") == []

    def test_what_is_not_words_stays_in_the_history(self, ana):
        items = [
            {"type": "reasoning", "id": "r", "summary": [], "encrypted_content": "abc"},
            {"type": "mcp_list_tools", "id": "m", "server_label": "s", "tools": []},
            {"role": "user", "content": [{"type": "input_image", "image_url": "data:,x"}]},
        ]
        session = self.session(ana)
        asyncio.run(session.add_items(items))
        assert asyncio.run(session.get_items()) == items
        assert ana.sessions() == []

    def test_compaction_stores_nothing_again(self, ana):
        from agents import OpenAIResponsesCompactionSession

        asked = {"role": "user", "content": "I live in Porto."}
        compacted = [asked, {"type": "compaction", "encrypted_content": "abc"}]
        compact = AsyncMock(return_value=SimpleNamespace(output=compacted, usage=None))
        client = SimpleNamespace(responses=SimpleNamespace(compact=compact))
        session = OpenAIResponsesCompactionSession("chat", self.session(ana), client=client)
        said = [asked, {"role": "assistant", "content": "Noted."}]
        asyncio.run(session.add_items(said))
        ana.add("I moved to Lyon.")
        asyncio.run(session.run_compaction({"force": True, "compaction_mode": "input"}))
        assert asyncio.run(session.get_items()) == compacted
        assert turns(ana) == [("user", "I live in Porto."), ("assistant", "Noted.")]

    def test_a_turn_that_cannot_be_stored_is_in_neither(self, ana):
        session = self.session(ana)
        with pytest.raises(InputError, match="limit"):
            asyncio.run(session.add_items([{"role": "user", "content": "x" * 1_000_001}]))
        assert asyncio.run(session.get_items()) == []

    def test_a_session_id_is_no_history(self, ana):
        from graphmem.agents.openai_agents import GraphmemSession

        with pytest.raises(InputError, match="SQLiteSession"):
            GraphmemSession(ana, "chat")

    def test_a_private_session_needs_an_actor(self, embedded):
        with pytest.raises(InputError, match="actor"):
            self.session(embedded, visibility="private")


class TestPydanticAI:
    def agent(self, toolset, *steps):
        """Also gives the list in which each request's instructions and tools are put."""
        from pydantic_ai import Agent, ModelResponse, TextPart, ToolCallPart
        from pydantic_ai.models.function import FunctionModel

        parts = [TextPart(s) if isinstance(s, str) else ToolCallPart(*s) for s in steps]
        seen = []

        def reply(_, info):
            seen.append(info)
            return ModelResponse(parts=[parts.pop(0)])

        return Agent(
            FunctionModel(reply), system_prompt="I live in Rome.", toolsets=[toolset]
        ), seen

    def test_a_transcript_is_added_once_with_its_roles(self, memory):
        from graphmem.agents.pydantic_ai import memory_toolset

        memory.remember("The vault is in Oslo.")
        calls = ("m_search", {}), ("m_search", {"query": "vault"})
        agent, seen = self.agent(memory_toolset(memory, prefix="m_"), *calls, "Noted.", "Hm.")
        first = asyncio.run(agent.run("I live in Porto."))
        memory.add(first.all_messages(), session_id="chat")
        second = asyncio.run(agent.run("Which vault?", message_history=first.all_messages()))
        assert memory.add(second.all_messages(), session_id="chat").turns == 2

        assert "Oslo" in seen[-1].instructions
        assert "Oslo" in first.all_messages()[4].parts[0].content
        roles, texts = zip(*turns(memory), strict=True)
        assert roles == ("system", "user", *["tool"] * 4, "assistant", "user", "assistant")
        assert texts[3].startswith("Error: query")
        assert "Oslo" not in str(texts)
        assert values(memory.history("user", "residence")) == ["Porto"]

    def test_recall_follows_the_prompt_and_can_be_turned_off(self, ana):
        from graphmem.agents.pydantic_ai import memory_toolset

        ana.add([("user", "Hello."), ("assistant", "The vault is in Oslo.")])
        agent, seen = self.agent(memory_toolset(ana), "Hm.", "Ah.")
        earlier = asyncio.run(agent.run("Any pasta tips?")).all_messages()
        asyncio.run(agent.run("Where is the vault?", message_history=earlier))
        assert ["Oslo" in (request.instructions or "") for request in seen] == [False, True]

        agent, seen = self.agent(memory_toolset(ana, only=["search"], budget=None), "Hm.")
        asyncio.run(agent.run("Where is the vault?"))
        assert not seen[0].instructions
        (tool,) = seen[0].function_tools
        assert tool.parameters_json_schema["required"] == ["query"]


@pytest.mark.filterwarnings("ignore::pydantic.PydanticDeprecationWarning")
class TestLlamaIndex:
    def llm(self, *steps):
        """Also gives the list in which the text of each request is put."""
        from llama_index.core.base.llms.types import ChatMessage, TextBlock, ToolCallBlock
        from llama_index.core.llms.mock import MockFunctionCallingLLM

        blocks = [
            TextBlock(text=step)
            if isinstance(step, str)
            else ToolCallBlock(tool_call_id="1", tool_name=step[0], tool_kwargs=step[1])
            for step in steps
        ]
        seen = []

        def reply(messages, **_):
            seen.append("\n".join(message.content or "" for message in messages))
            return ChatMessage(role="assistant", blocks=[blocks.pop(0)])

        return MockFunctionCallingLLM(response_generator=reply, is_chat_model=True), seen

    def test_the_example_recalls_an_earlier_chat(self, ana, monkeypatch, capsys):
        from llama_index.core import Settings

        llm, seen = self.llm("Noted.", "In Porto.")
        monkeypatch.setattr(Settings, "_llm", llm)
        run_example(monkeypatch, "llama_index_block.py")
        assert capsys.readouterr().out == "Noted.\nIn Porto.\n"
        assert_recalled(ana, seen[1])

    def test_each_turn_is_stored_once_though_it_overflows(self, ana):
        from llama_index.core.agent.workflow import FunctionAgent
        from llama_index.core.storage.chat_store.base_db import MessageStatus

        from graphmem.agents.llama_index import GraphmemBlock, WriteThroughMemory

        def look(query: str) -> str:
            """Look something up."""
            return ana.context(query).text

        async def talk():
            chat = WriteThroughMemory.from_defaults(
                "chat", token_limit=40, memory_blocks=[GraphmemBlock(memory=ana)]
            )
            for prompt in (SECRET, "Which vault?", "Thanks."):
                await FunctionAgent(llm=llm, tools=[look]).run(prompt, memory=chat)
            return await chat.aget_all(), await chat.aget_all(MessageStatus.ARCHIVED)

        ana.remember("The vault is {{ 6 * 7 }} Oslo.")
        llm, seen = self.llm("Done.", ("look", {"query": "vault"}), "Hm.", "Bye.")
        everything, overflow = asyncio.run(talk())
        assert overflow
        assert everything[0].content == SECRET
        assert "The vault is {{ 6 * 7 }} Oslo." in seen[1]
        assert turns(ana) == [
            ("user", "Deploy with DB_PASS=[REDACTED]"),
            ("assistant", "Done."),
            ("user", "Which vault?"),
            ("tool", 'look({"query": "vault"})'),
            ("tool", "[recalled memory]"),
            ("assistant", "Hm."),
            ("user", "Thanks."),
            ("assistant", "Bye."),
        ]

    def test_a_history_that_is_set_again_adds_only_its_new_turns(self, ana):
        from llama_index.core.llms import ChatMessage

        from graphmem.agents.llama_index import GraphmemBlock, WriteThroughMemory

        chat = WriteThroughMemory.from_defaults("chat", memory_blocks=[GraphmemBlock(memory=ana)])
        said = [("user", "Hi."), ("assistant", "Hello."), ("user", "Bye.")]
        for end in (0, 2, 3):
            asyncio.run(chat.aset([ChatMessage(text, role=role) for role, text in said[:end]]))
        assert turns(ana) == said

    def test_recall_before_a_question_is_stored_reads_the_present(self, ana):
        from llama_index.core.chat_engine import ContextChatEngine
        from llama_index.core.retrievers import BaseRetriever
        from llama_index.core.schema import NodeWithScore, TextNode

        from graphmem.agents.llama_index import GraphmemBlock, WriteThroughMemory

        class Handbook(BaseRetriever):
            def _retrieve(self, _):
                return [NodeWithScore(node=TextNode(text="Be kind."))]

        llm, seen = self.llm("Hm.", "Ah.")
        chat = WriteThroughMemory.from_defaults("chat", memory_blocks=[GraphmemBlock(memory=ana)])
        engine = ContextChatEngine.from_defaults(Handbook(), memory=chat, llm=llm)
        engine.chat("Where is the vault?")
        ana.remember("The vault is in Oslo.")
        engine.chat("Where is the vault?")
        assert ["Oslo" in request for request in seen] == [False, True]
        assert len(turns(ana)) == 4

    def test_a_plain_memory_gives_the_block_its_overflow(self, ana):
        from llama_index.core.llms import ChatMessage
        from llama_index.core.memory import Memory

        from graphmem.agents.llama_index import GraphmemBlock

        chat = Memory.from_defaults(
            "chat", token_limit=20, memory_blocks=[GraphmemBlock(memory=ana)]
        )
        said = [("user", "I live in Porto."), ("assistant", "Noted."), ("user", "Well. " * 10)]
        asyncio.run(chat.aput_messages([ChatMessage(text, role=role) for role, text in said]))
        assert turns(ana) == said[:2]
        assert "Porto" in asyncio.run(chat.aget(input="Where do I live?"))[0].content
