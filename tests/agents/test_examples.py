"""The examples of agent loops run, and do what they say."""

import io
import json
import runpy
from pathlib import Path

import pytest
from fastapi.testclient import TestClient

from tests.support.scripted_model import ScriptedModel

EXAMPLES = Path(__file__).parents[2] / "examples"


@pytest.fixture(autouse=True)
def _settings(_test_environment, monkeypatch, embedded_folder, space):
    monkeypatch.setenv("GRAPHMEM_EMBEDDER", "none")
    monkeypatch.setenv("GRAPHMEM_STORE", embedded_folder)
    monkeypatch.setenv("GRAPHMEM_SPACE", space)


def run(name, run_name="__main__"):
    return runpy.run_path(str(EXAMPLES / name), run_name=run_name)


class CallingModel(ScriptedModel):
    """A step that is a dict of one name and its arguments is sent as a tool call."""

    def chat(self, *request):
        completion = super().chat(*request)
        message = completion["choices"][0]["message"]
        if message["content"].startswith("{"):
            ((name, arguments),) = json.loads(message["content"]).items()
            function = {"name": name, "arguments": json.dumps(arguments)}
            call = {"id": f"call-{len(self.requests)}", "type": "function", "function": function}
            message |= {"content": None, "tool_calls": [call]}
        return completion


def test_async_memory(capsys):
    run("async_memory.py")
    ana, ben, context = capsys.readouterr().out.split("\n", 2)
    assert ana == "ana: Porto now, Lisbon in February 2024"
    assert ben == "ben: York now, Leeds in February 2024"
    assert "Porto" in context
    assert "York" not in context


def test_function_calling(monkeypatch, capsys):
    def repeat_the_result(body):
        return body["messages"][-1]["content"]

    with CallingModel({"add": {"messages": "I live in Porto."}}, "Noted.") as model:
        model.script({"search": {}}, {"search": {"query": "lives"}}, repeat_the_result)
        monkeypatch.setenv("OPENAI_BASE_URL", model.url)
        monkeypatch.setenv("OPENAI_API_KEY", "unused")
        monkeypatch.setattr("sys.argv", ["function_calling.py", "scripted"])
        for line in ("I live in Porto.\n", "Where do I live?\n"):
            monkeypatch.setattr("sys.stdin", io.StringIO(line))
            run("function_calling.py")

    assert "The user lives in Porto." in capsys.readouterr().out
    *_, asked, refusal = model.requests[3]["messages"]
    assert refusal["tool_call_id"] == asked["tool_calls"][0]["id"]
    assert refusal["content"].startswith("Error: query")
    assert len(model.requests[0]["tools"]) == 9


def test_langgraph_store(capsys):
    run("langgraph_store.py")
    assert capsys.readouterr().out.splitlines() == [
        "ana: The usual green tea?",
        "ben: What will it be?",
        "history: [{'drink': 'espresso'}, {'drink': 'green tea'}]",
        "monday: [{'drink': 'espresso'}]",
    ]


def test_user_service(space):
    ana, ben = {"X-User": f"ana-{space}"}, {"X-User": f"ben-{space}"}
    with TestClient(run("user_service.py", "user_service")["app"]) as client:

        def context(user):
            return client.get("/context?question=where+do+I+live", headers=user).text

        client.post("/messages", json={"text": "I live in Porto."}, headers=ana)
        client.post("/messages", json={"text": "I live in York."}, headers=ben)
        assert "Porto" in context(ana)
        assert "Porto" not in context(ben)
        assert client.post("/messages", json={"text": " "}, headers=ana).status_code == 422
        assert client.delete("/me", headers=ana).status_code == 204
        assert "Porto" not in context(ana)
        assert "York" in context(ben)
