"""The chat client, against a scripted server that answers as each service is known to."""

import json
import socket
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from types import SimpleNamespace

import pytest

from graphmem import Chat, ConfigError, ModelError
from graphmem.providers.chat import LONGEST_REPLY, Declined, Overflow
from tests.support.scripted_model import Failure, Hang, Reply, ScriptedModel, extraction, fact

HELLO = [{"role": "user", "content": "Hello"}]
SCHEMA = {"type": "object"}


@pytest.fixture
def model(monkeypatch):
    with ScriptedModel(default="Hi") as server:
        monkeypatch.setenv("GRAPHMEM_LLM_URL", server.url)
        yield server


@pytest.fixture
def chat(model):
    with closing(Chat("m")) as chat:
        yield chat


@pytest.fixture(autouse=True)
def pauses(monkeypatch):
    """The seconds that the OpenAI client would have slept."""
    taken = []
    clock = SimpleNamespace(**vars(time) | {"sleep": taken.append})
    monkeypatch.setattr("openai._base_client.time", clock)
    return taken


def hello(**options):
    with closing(Chat("m", **options)) as chat:
        return chat.complete(HELLO)[0]


def raw(status, body):
    return Failure(status, raw=json.dumps(body), headers={})


def error(status, message, **fields):
    return raw(status, {"error": {"message": message, **fields}})


def saying(characters):
    return [{"role": "user", "content": "word " * (characters // 5)}]


def tokens_in(body):
    return sum(len(message["content"]) for message in body["messages"]) // 4


def limits(model):
    return [body.get("max_tokens") for body in model.requests]


def format_of(body):
    return body.get("response_format", {}).get("type")


def test_a_plain_answer_comes_without_its_thinking(model, chat):
    model.script("<think>Hm {x}.</think>\nRome.")
    text, usage = chat.complete(HELLO)
    assert text == "Rome."
    assert (usage.calls, usage.prompt_tokens, usage.completion_tokens) == (1, 100, 10)
    assert "response_format" not in model.requests[0]
    assert model.requests[0]["temperature"] == 0


# Settings and credentials


def test_memory_extracts_and_answers_with_the_chat_it_is_given(model, open_memory):
    model.script(extraction(fact("The user lives in Rome.", ("user", "residence", "Rome"))))
    with closing(Chat("mine", temperature=1)) as chat:
        memory = open_memory(llm=chat)
        receipt = memory.add("I live in Rome.")
        assert (receipt.extractor, receipt.added[0].value) == ("mine", "Rome")
        assert memory.chat_model() is chat
    assert model.requests[0]["temperature"] == 1


def test_options_come_from_the_environment_unless_given(model, monkeypatch):
    monkeypatch.setenv("GRAPHMEM_LLM_TEMPERATURE", "0.7")
    monkeypatch.setenv("GRAPHMEM_LLM_MAX_TOKENS", "30000")
    monkeypatch.setenv("GRAPHMEM_LLM_HEADERS", '{"X-Team": "red"}')
    monkeypatch.setenv("GRAPHMEM_LLM_EXTRA_BODY", '{"provider": {"sort": "price"}}')
    hello()
    hello(temperature=0, max_tokens=9, headers={"x-team": "blue"}, extra_body={"seed": 1})
    sent = {"model": "m", "messages": HELLO}
    assert model.requests == [
        {**sent, "temperature": 0.7, "max_tokens": 30000, "provider": {"sort": "price"}},
        {**sent, "temperature": 0, "max_tokens": 9, "seed": 1},
    ]
    assert [headers["x-team"] for headers in model.headers] == ["red", "blue"]


def test_extra_fields_replace_or_remove_the_usual_ones(model):
    hello(extra_body={"temperature": None, "max_completion_tokens": 50})
    assert model.requests == [{"model": "m", "messages": HELLO, "max_completion_tokens": 50}]


@pytest.mark.parametrize("option", ["temperature", "max_tokens"])
def test_an_option_that_the_user_set_is_never_dropped(model, option):
    model.default = lambda body: Failure(400, f"bad {option}") if option in body else "Hi"
    with pytest.raises(ModelError, match=f"bad {option}"):
        hello(**{option: 1})


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("TIMEOUT", "soon"),
        ("TIMEOUT", "0"),
        ("TIMEOUT", "nan"),
        ("URL", "localhost:11434"),
        ("URL", "http://localhost:port/v1"),
        ("TEMPERATURE", "-1"),
        ("MAX_TOKENS", "1.5"),
        ("HEADERS", "api-key: hunter22"),
        ("HEADERS", '{"api-key": "hunter22\\nx: y"}'),
        ("EXTRA_BODY", "[1]"),
        ("EXTRA_BODY", '{"stream": true}'),
    ],
)
def test_a_bad_variable_is_named_and_not_shown(monkeypatch, name, value):
    monkeypatch.setenv(f"GRAPHMEM_LLM_{name}", value)
    with pytest.raises(ConfigError, match=f"GRAPHMEM_LLM_{name}") as raised:
        Chat("m")
    assert "hunter22" not in str(raised.value)


@pytest.mark.parametrize(
    "option", [{"max_tokens": 0}, {"headers": {"a b": "c"}}, {"extra_body": {"a": object()}}]
)
def test_a_bad_argument_is_named(option):
    with pytest.raises(ConfigError, match=f"^{next(iter(option))} must be"):
        Chat("m", **option)


def test_the_hosted_default_needs_a_key():
    with pytest.raises(ModelError, match="OPENAI_API_KEY"):
        hello()


def test_each_credential_goes_only_to_the_server_it_is_for(model, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "secret-of-openai")
    monkeypatch.setenv("OPENAI_ORG_ID", "secret-organisation")
    monkeypatch.setenv("OPENAI_CUSTOM_HEADERS", "X-Gate: secret-a\nAuthorization: secret-b")
    hello()
    with ScriptedModel(default="Hi") as other:
        monkeypatch.setenv("OPENAI_BASE_URL", other.url)
        hello()
        assert "secret" not in str(model.headers)

        monkeypatch.delenv("OPENAI_CUSTOM_HEADERS")
        monkeypatch.setenv("GRAPHMEM_LLM_KEY", "ours\n")
        monkeypatch.setenv("GRAPHMEM_LLM_HEADERS", '{"x-token": "ours"}')
        hello()
        hello(base_url=other.url)
    assert (model.headers[2]["authorization"], model.headers[2]["x-token"]) == (
        "Bearer ours",
        "ours",
    )
    assert other.headers[0]["authorization"] == "Bearer secret-of-openai"
    assert "ours" not in str(other.headers)


@pytest.mark.parametrize("route", ["", "/", "/chat/completions"])
def test_an_azure_address_keeps_its_query_and_gets_its_header(model, route):
    hello(base_url=f"{model.url}/deployments/d{route}?api-version=2024-10-21", api_key="key")
    assert model.paths == ["/v1/deployments/d/chat/completions?api-version=2024-10-21"]
    assert model.headers[0]["api-key"] == "key"


def test_a_header_replaces_the_usual_one(model):
    hello(api_key="key", headers={"Authorization": "Token abc"})
    assert model.headers[0]["authorization"] == "Token abc"


def test_an_error_never_shows_a_credential(model):
    model.script(Failure(401, "Wrong: opensesame, abracadabra, alakazam"))
    options = {"api_key": "opensesame", "headers": {"x-gate": "Bearer abracadabra"}}
    with closing(Chat("m", base_url=f"{model.url}?code=alakazam", **options)) as chat:
        with pytest.raises(ModelError, match=r"401.*GRAPHMEM_LLM_KEY") as raised:
            chat.complete(HELLO)
        shown = f"{raised.value} {chat!r}"
    assert not any(word in shown for word in ("opensesame", "abracadabra", "alakazam"))
    assert len(model.requests) == 1


# Waiting and retrying


def test_it_waits_as_told_and_then_longer_each_time(model, pauses):
    unhinted = Failure(429, headers={})
    model.script(Failure(429, headers={"Retry-After": "7"}), unhinted, unhinted)
    assert hello() == "Hi"
    assert pauses[0] == 7
    assert 0 < pauses[1] < pauses[2]


def test_it_waits_for_a_delay_given_in_the_body(model, pauses):
    details = [{"@type": "type.googleapis.com/google.rpc.RetryInfo", "retryDelay": "52s"}]
    model.script(raw(429, [{"error": {"code": 429, "message": "Quota", "details": details}}]))
    assert hello() == "Hi"
    assert pauses == [pytest.approx(52, abs=1)]


@pytest.mark.parametrize(
    "body",
    [
        {"error": {"code": 502, "message": "Provider returned error"}},
        {"error": {"code": 429, "message": "Rate-limited upstream"}},
        {"error": "upstream timed out"},
        {"choices": [{"message": {"content": "H"}, "error": {"code": 502, "message": "Lost"}}]},
        {"choices": [{"message": {"content": "H"}, "finish_reason": "error"}]},
    ],
)
def test_a_failure_sent_as_a_success_is_retried(model, body):
    model.script(raw(200, body))
    assert hello() == "Hi"


@pytest.mark.parametrize(
    ("step", "requests", "message"),
    [
        (Failure(429), 6, "429"),
        (Failure(503, raw="<h1>Down</h1>"), 3, "503.*Down"),
        (error(200, "Provider is down", code=502), 3, "502: Provider is down"),
        (Failure(429, code="insufficient_quota"), 1, "429"),
        (Failure(429, headers={"Retry-After": "3600"}), 1, "429"),
        (Failure(402, "Insufficient credits"), 1, "credits"),
        (Failure(403, "Country, region, or territory not supported"), 1, "region"),
        (Failure(403, "Key limit exceeded"), 1, "limit"),
        (
            Failure(403, "Your account has been flagged: it may violate our content policy"),
            1,
            "403",
        ),
        (error(422, "Bad field", input="my post was flagged: content_filter"), 1, "Bad field"),
        (Failure(404, "no such model"), 1, "no such model"),
        (Failure(200, raw="<html>Sign in</html>"), 1, "no chat completion"),
        (Reply("Half an ans", "length"), 2, "token limit"),
        (Reply(None), 1, "said nothing"),
    ],
)
def test_a_failure_of_the_service_is_not_blamed_on_the_text(model, step, requests, message):
    model.default = step
    with pytest.raises(ModelError, match=message) as raised:
        hello()
    assert type(raised.value) is ModelError
    assert len(model.requests) == requests


def test_a_silent_server_is_not_waited_for_twice(model, pauses):
    model.default = Hang(then="Hi")
    with pytest.raises(ModelError, match="GRAPHMEM_LLM_TIMEOUT"):
        hello(timeout=0.1)
    assert pauses == []


def test_an_absent_server_is_tried_three_times(pauses):
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        url = f"http://me:hunter22@127.0.0.1:{deaf.getsockname()[1]}/v1"
        with pytest.raises(ModelError, match=r"cannot reach the model 'm' at 127\.0\.0\.1"):
            hello(base_url=url)
    assert len(pauses) == 2


@pytest.mark.parametrize(
    "step",
    [
        raw(200, {"choices": [{"finish_reason": "content_filter: PROHIBITED_CONTENT"}]}),
        Reply("Half an ans", "content_filter"),
        Reply(None, refusal="I cannot help"),
        error(400, "Invalid prompt: try again with another", code="invalid_prompt"),
        error(400, "The response was filtered", code="content_filter"),
        error(400, "Content Exists Risk"),
        error(403, "No", metadata={"reasons": ["violence"], "flagged_input": "context length"}),
        error(200, "The model requires moderation. Your input was flagged", code=403),
        error(200, "Blocked upstream: PROHIBITED_CONTENT", code=502),
    ],
)
def test_a_refusal_of_the_text_is_declined_at_once(model, chat, step):
    model.script(step)
    with pytest.raises(Declined):
        chat.ask(HELLO, SCHEMA)
    assert len(model.requests) == 1


# Options that a service does not take


def test_it_learns_once_what_a_reasoning_model_refuses(model, chat):
    def reasoning(body):
        if "max_tokens" in body:
            return Failure(400, "'max_tokens' is not supported. Use 'max_completion_tokens'.")
        return Failure(400, "'temperature' does not support 0") if "temperature" in body else "Hi"

    model.default = reasoning
    assert chat.ask(HELLO, SCHEMA).usage.calls == 1
    with ThreadPoolExecutor(4) as pool:
        assert all(reply.text for reply in pool.map(lambda _: chat.ask(HELLO, SCHEMA), range(4)))
    assert len(model.requests) == 3 + 4
    assert format_of(model.requests[-1]) == "json_schema"
    assert "max_completion_tokens" in model.requests[-1]


@pytest.mark.parametrize("accepted", ["json_object", None])
def test_it_falls_back_from_a_format_that_the_error_names(model, chat, accepted):
    refusal = Failure(400, "This response_format type is unavailable now")
    model.default = lambda body: "Hi" if format_of(body) == accepted else refusal
    chat.ask(HELLO, SCHEMA)
    model.requests.clear()
    chat.ask(HELLO, SCHEMA)
    assert [format_of(body) for body in model.requests] == [accepted]


def test_an_unrelated_bad_request_teaches_nothing(model, chat):
    model.script(Failure(400, "billing is off"), error(400, "Oops", input="the temperature schema"))
    for _ in range(2):
        with pytest.raises(ModelError, match="400"):
            chat.ask(HELLO, SCHEMA)
    chat.ask(HELLO, SCHEMA)
    assert model.requests == [model.requests[0]] * 3


def test_a_reply_withheld_for_straying_from_the_schema_is_still_read(model, chat):
    model.script(error(400, "JSON does not match the schema", failed_generation='{"facts": [],}'))
    assert chat.ask(HELLO, SCHEMA).text == '{"facts": [],}'


# The length of the reply and of the prompt


def test_the_replys_limit_grows_with_the_input(model, chat):
    for characters in (100, 20_000, 90_000):
        chat.complete(saying(characters))
    assert limits(model) == [2025, 7000, LONGEST_REPLY]


@pytest.mark.parametrize(
    "refusal",
    [
        Failure(413, "Request too large for model `m` on tokens per minute (TPM): Limit 6000"),
        Failure(429, "Request too large for m on tokens per min (TPM): Limit 6000"),
        Failure(402, "This request requires more credits, or fewer max_tokens."),
    ],
)
def test_a_small_allowance_lowers_the_limit_and_keeps_the_prompt(model, chat, refusal):
    model.default = lambda body: refusal if tokens_in(body) + body["max_tokens"] > 6000 else "Hi"
    assert chat.complete(saying(16_000))[0] == "Hi"
    assert limits(model) == [6000, 3000, 1500]
    with pytest.raises(ModelError) as raised:
        chat.complete(saying(30_000))
    assert isinstance(raised.value, Overflow) == (refusal.status != 402)


def test_a_model_that_thinks_at_length_is_given_room_from_then_on(model, chat):
    answer, cut = Reply("Hi", completion_tokens=5000), Reply(None, "length")
    model.default = lambda body: answer if body["max_tokens"] > 5000 else cut
    assert [chat.complete(HELLO)[1].calls for _ in range(2)] == [2, 1]


def test_a_limit_that_the_user_set_is_not_raised(model):
    model.default = Reply("H", "length")
    with pytest.raises(ModelError, match="GRAPHMEM_LLM_MAX_TOKENS"):
        hello(max_tokens=2001)
    assert limits(model) == [2001]


@pytest.mark.parametrize(
    ("context", "characters"), [(4096, 38_000), (4096, 16_500), (5000, 21_000), (2345, 30_000)]
)
def test_a_prompt_that_is_cut_in_silence_is_an_overflow(model, chat, context, characters):
    model.default = lambda body: Reply("Hi", prompt_tokens=min(context, tokens_in(body)))
    with pytest.raises(Overflow, match=f"only {context:,} tokens.*OLLAMA_CONTEXT_LENGTH"):
        chat.complete(saying(characters))


@pytest.mark.parametrize(
    ("count", "calls"),
    [
        (lambda body: tokens_in(body) + 7, 1),
        (lambda body: 0, 1),
        (lambda body: tokens_in(body) + 96, 2),  # a round number by chance
        (lambda body: tokens_in(body) - 1900, 2),  # leaves out what it had cached
    ],
)
def test_a_prompt_that_is_read_whole_is_no_overflow(model, chat, count, calls):
    model.default = lambda body: Reply("Hi", prompt_tokens=count(body))
    text, usage = chat.complete(saying(16_000))
    assert (text, usage.calls) == ("Hi", calls)


@pytest.mark.parametrize("context", [4096, 32768])
def test_a_reply_that_pushes_the_prompt_out_of_ollamas_context_is_an_overflow(model, chat, context):
    def ollama(body):
        words = sum(len(message["content"].split()) for message in body["messages"])
        counts = {"prompt_tokens": min(context, words), "completion_tokens": 600}
        return Reply("Hi", fingerprint="fp_ollama", **counts)

    model.default = ollama
    assert chat.complete(saying(15_050))[1].calls == 1
    if context == 4096:
        with pytest.raises(Overflow, match="only 4,096 tokens"):
            chat.complete(saying(19_000))
    else:
        assert [chat.complete(saying(19_000))[1].calls for _ in range(2)] == [2, 1]


def test_a_session_is_split_to_fit_a_server_that_cuts_in_silence(model, open_memory):
    def ollama(body):
        turns = [line for line in body["messages"][-1]["content"].splitlines() if '"turn"' in line]
        said = [fact(json.loads(turn)["text"][:24]) for turn in turns]
        found = extraction(*said if tokens_in(body) <= 8192 else [])
        return Reply(json.dumps(found), prompt_tokens=min(8192, tokens_in(body)))

    model.default = ollama
    turns = [f"I own painting number {n}. " + "It is fine. " * 600 for n in range(4)]
    added = open_memory(llm="m").add(turns).added
    assert sorted(fact.text for fact in added) == [turn[:24] for turn in turns]
