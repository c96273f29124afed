"""The REST API, over real HTTP, on both stores."""

import inspect
import json
from urllib.parse import quote

import httpx
import pytest

from graphmem import InputError, Memory, ModelError, NotFoundError, View, limits
from tests.support.http_server import serving
from tests.support.later import HOUR, two_hours_on

WRITES = (
    "add add_many add_document add_record remember remember_many end retract take promote merge "
    "unmerge snapshot flush withdraw_document"
)
OPERATIONS = "erase forget restore reextract"


@pytest.fixture(scope="module")
def served(store):
    with Memory(store, space="test-idle", actor="server", llm=False, embedder=False) as memory:
        yield memory


@pytest.fixture(scope="module")
def client(served):
    with (
        serving(served, allowed_hosts=["memory.test"]) as url,
        httpx.Client(base_url=url, timeout=120, trust_env=False) as client,
    ):
        yield client


class Caller:
    def __init__(self, client, secret, token, space):
        self.client, self.secret, self.token, self.space = client, secret, token, space

    def send(self, method, route, space=None, headers=(), **options):
        if not route.startswith("/"):
            route = f"/v1/spaces/{quote(space or self.space, safe='')}/{route}"
        headers = {"Authorization": f"Bearer {self.secret}", **dict(headers)}
        return self.client.request(method, route, headers=headers, **options)

    def get(self, route, **params):
        return self.send("GET", route, params=params)

    def post(self, route, **body):
        return self.send("POST", route, json=body)

    def values(self, route="facts", **params):
        return [fact["value"] for fact in ok(self.get(route, **params))["items"]]


@pytest.fixture
def caller(served, client, space):
    """Makes a caller with a new token, by default a writer in this test's space."""
    tokens, made = served.tokens(), []

    def new(role="writer", actor="ana", spaces=(space,)):
        made.append(Caller(client, *tokens.create(actor, spaces=spaces, role=role), space))
        return made[-1]

    yield new
    for token_id in {c.token.id for c in made} & {t.id for t in tokens.list()}:
        tokens.revoke(token_id)


def ok(response):
    assert response.is_success, response.text
    return response.json() if response.content else None


def refused(response, status, code):
    """The message of an error, which must have the one shape."""
    assert response.status_code == status, response.text
    message = response.json()["error"]["message"]
    assert response.json() == {"error": {"code": code, "message": message}}
    return message


def lives(caller, city, **more):
    triple = {"subject": "Ana", "predicate": "residence", "value": city}
    return ok(caller.post("remember", text=f"Ana lives in {city}.", **triple, **more))


def test_a_conversation_is_read_back_on_both_clocks(caller):
    ana = caller()
    ok(ana.post("add", messages="I live in NYC.", at="2024-01-10"))
    before = ok(ana.post("snapshot", name="before"))["recorded_at"]
    turn = {"role": "user", "content": [{"type": "text", "text": "I moved to Boston in March."}]}
    receipt = ok(ana.post("add", messages=[turn], at="2024-06-10"))
    assert [fact["value"] for fact in receipt["replaced"]] == ["NYC"]

    slot = {"subject": "user", "predicate": "residence"}
    assert ana.values(**slot) == ["Boston"]
    assert ana.values(**slot, valid_at="2024-02") == ["NYC"]
    assert ana.values(**slot, known_at=before) == ana.values(**slot, snapshot="before") == ["NYC"]
    assert ana.values("history", **slot) == ["NYC", "Boston"]
    why = ok(ana.get("why", fact_id=receipt["replaced"][0]["id"]))
    assert why["sources"][0]["text"] == "I live in NYC."
    assert ok(ana.get("diff", a="before"))["replaced"][0]["new"]["value"] == "Boston"
    assert [r["operation"] for r in ok(ana.get("log"))["items"]] == ["add", "snapshot", "add"]
    assert [s["name"] for s in ok(ana.get("snapshots"))["items"]] == ["before"]
    assert "Boston" in ok(ana.get("profile"))["text"]
    assert "Boston" in ok(ana.post("context", query="Where do I live?"))["text"]
    hits = ok(ana.post("search", query="Where do I live?", snapshot="before"))
    assert [hit["fact"]["value"] for hit in hits if hit["fact"]] == ["NYC"]


def test_a_document_is_replaced_by_its_next_edition(caller):
    ana = caller()
    for city in "Porto", "Ghent":
        ok(ana.post("add_document", text=f"Bo lives in {city}.", id="docs/team.md"))
    assert ana.values(subject="Bo") == ["Ghent"]
    assert ok(ana.get("session", id="docs/team.md"))["kind"] == "document"


def test_a_team_hands_work_over(caller):
    ana, ben = caller(), caller(actor="ben")
    check = {"question": "Which migration?", "must_include": ["billing"]}
    text = "Finish the billing migration."
    handoff = ok(ana.post("remember", text=text, kind="handoff", checks=[check]))
    assert text in ok(ben.get("briefing"))["text"]
    assert [result["passed"] for result in ok(ben.get("check"))] == [True]
    assert ok(ben.get("ablate", fact_id=handoff["id"]))["broken"]
    taken = ok(ben.post("take", fact_id=handoff["id"]))
    assert "'ben'" in refused(ana.post("take", fact_id=handoff["id"]), 409, "conflict")
    assert ok(ben.post("end", fact_id=taken["id"], outcome="Done."))["outcome"] == "Done."
    assert ana.values(kind="handoff") == []


def test_merging_retracting_and_filtering(caller):
    ana = caller()
    fact = lives(ana, "Rome", metadata={"app": "chat", "n": 1})
    ok(ana.post("remember", text="Anna is 30.", subject="Anna", predicate="age", value=30))
    ok(ana.post("merge", name="Anna", into="Ana"))
    assert ana.values(subject="Ana") == ["Rome", "30"]
    assert ana.values(where=json.dumps({"n": 1})) == ["Rome"]
    ok(ana.post("unmerge", name="Anna"))
    assert ok(ana.post("retract", fact_id=fact["id"]))["status"] == "retracted"
    assert ana.values(subject="Ana") == []


def test_text_added_without_waiting_is_extracted_by_flush(caller):
    ana = caller()
    assert ok(ana.post("add", messages="I live in Oslo.", wait=False))["pending"]
    assert len(ok(ana.post("flush"))) == 1
    assert ana.values() == ["Oslo"]


@pytest.mark.parametrize("name", ["a/b/facts", "naïve 東京 100%?#", "two\nlines/"])
def test_any_name_is_a_space(caller, served, space, name):
    ana = caller(spaces=[space + name])
    ana.space = space + name
    lives(ana, "Rome")
    assert ana.values() == [f.value for f in served.in_space(ana.space).facts()] == ["Rome"]
    refused(ana.send("GET", "facts", space=space), 403, "forbidden")


def test_pages_are_unmoved_by_writes_between_them(caller):
    ana = caller()
    likes = {"subject": "Ana", "predicate": "likes", "many": True}
    facts = [ok(ana.post("remember", text=v, value=v, **likes)) for v in "abcde"]
    pages = {route: [ok(ana.get(route, limit=2))] for route in ("facts", "log")}
    ok(ana.post("retract", fact_id=facts[0]["id"]))
    ok(ana.post("end", fact_id=facts[3]["id"]))
    for route, found in pages.items():
        while cursor := found[-1]["next_cursor"]:
            found.append(ok(ana.get(route, limit=2, cursor=cursor)))
    assert ["".join(f["value"] for f in p["items"]) for p in pages["facts"]] == ["ab", "cd", "e"]
    assert [r["number"] for p in pages["log"] for r in p["items"]] == [5, 4, 3, 2, 1]
    assert ana.values() == ["b", "c", "e"]


def test_a_write_counts_once_under_its_key(caller):
    ana, key = caller(), {"Idempotency-Key": "k1"}
    sent = [ok(ana.send("POST", "remember", headers=key, json={"text": "Hi."})) for _ in "12"]
    assert sent[0] == sent[1]
    assert len(ok(ana.get("log"))["items"]) == 1
    refused(ana.send("POST", "snapshot", headers=key, json={"name": "s"}), 409, "conflict")
    refused(ana.send("POST", "remember", headers=key, json={"text": "Bye."}), 409, "conflict")


def routes(client, space, fact_id="f"):
    """Every route in the OpenAPI document with arguments that it accepts, and the page's feed."""
    document = ok(client.get("/openapi.json"))
    given = {"fact_id": fact_id, "query": "Lisbon", "a": "2000", "b": "Ana"}
    given |= {"name": "Lisbon", "id": "diary", "session_id": "diary"}
    for path, methods in document["paths"].items():
        for method, operation in methods.items():
            names = [p["name"] for p in operation.get("parameters", ()) if p["required"]]
            params = {name: given[name] for name in names if name != "space"}
            options = {"params": params} if method == "get" else {"json": {"query": "Lisbon"}}
            yield operation["operationId"], method, path.format(space=space), options
    yield "bars", "get", f"/feed/{space}/bars", {}


def test_every_route_needs_a_token_for_its_space_and_role(caller, client, space):
    reader, writer = caller("reader"), caller("writer")
    stranger = caller("operator", spaces=["another"])
    denied = {reader: set(), writer: set()}
    for name, method, path, options in routes(client, space):
        if name != "health":
            refused(client.request(method, path, content=b"{"), 401, "unauthorized")
        if space in path:
            refused(stranger.send(method, path, **options), 403, "forbidden")
        for who, names in denied.items():
            if who.send(method, path, **options).status_code == 403:
                names.add(name)
    assert denied[writer] == {"cypher", *OPERATIONS.split()}
    assert denied[reader] == denied[writer] | set(WRITES.split())


def test_every_read_takes_also_for_the_tokens_spaces_alone(caller, client, served, space):
    other = f"{space}-other"
    triple = {"subject": "Ana", "predicate": "residence", "value": "Lisbon"}
    fact = served.in_space(other).remember("Ana lives in Lisbon.", **triple)
    one, both = caller("operator"), caller("operator", spaces=[space, other])
    sees, takes = set(), set()
    for name, method, path, options in routes(client, space, fact.id):
        given = options.get("params", {}) | {"also": [other]}
        given |= {"query": "Lisbon"} if name in ("search", "context", "cypher") else {}
        sent = [("post", {"json": given}), *[("get", {"params": given})] * (method == "get")]
        for verb, arguments in sent if hasattr(View, name) else ():
            takes.add(name)
            refused(one.send(verb, path, **arguments), 403, "forbidden")
            if fact.text in both.send(verb, path, **arguments).text:
                sees.add(name)
    reads = {name for name, _ in inspect.getmembers(View, inspect.isfunction) if name[0] != "_"}
    assert takes == reads - {"run_cypher", "chat_model"}
    assert sees >= {"facts", "history", "why", "neighbours", "search", "context"}
    assert "also" in refused(both.post("remember", text="Hi.", also=[other]), 422, "invalid_input")


def test_a_view_is_pinned_by_its_name(caller):
    ana = caller()
    lives(ana, "Rome")
    view = ok(ana.post("as_of"))["view"]
    lives(ana, "Oslo")
    assert (ana.values(view=view), ana.values()) == (["Rome"], ["Oslo"])
    assert ok(ana.get("diff", a=view))["replaced"][0]["new"]["value"] == "Oslo"
    assert "view must be" in refused(ana.get("facts", view="soon"), 422, "invalid_input")
    assert ok(ana.get("info"))["address"] == ""


def test_a_private_fact_shows_on_no_route_of_anothers(caller, client, space):
    ana, ben = caller(), caller("operator", actor="ben")
    lives(ben, "Rome")
    check = {"question": "Lisbon?", "must_include": ["Lisbon"]}
    fact = lives(ana, "Lisbon", visibility="private", checks=[check])
    ok(ana.post("add", messages="I live in Lisbon.", session_id="diary", visibility="private"))
    sees = {ana: set(), ben: set()}
    for name, method, path, options in routes(client, space, fact["id"]):
        for who, names in sees.items():
            if (
                name not in ("flush", "reextract")
                and "Lisbon" in who.send(method, path, **options).text
            ):
                names.add(name)
    assert sees[ana] >= {"facts", "history", "why", "search", "context", "check", "bars"}
    assert sees[ana] >= {"neighbours", "session"}
    assert sees[ben] == set()
    for route in "end", "retract", "erase":
        refused(ben.post(route, fact_id=fact["id"]), 404, "not_found")


def test_the_token_fixes_the_author(caller):
    ana = caller()
    assert lives(ana, "Rome")["author"] == "ana"
    assert "actor" in refused(ana.post("remember", text="Hi.", actor="ben"), 422, "invalid_input")
    assert ok(ana.get("/v1/token"))["actor"] == "ana"
    assert ok(ana.get("/v1/spaces")) == [ana.space]
    assert ana.space in ok(caller("reader", spaces=None).get("/v1/spaces"))


def test_a_lesson_is_promoted_only_into_the_tokens_spaces(caller, served, space):
    lesson = ok(caller().post("remember", text="Test first.", kind="lesson"))
    move = {"fact_id": lesson["id"], "space": f"{space}-shared"}
    refused(caller().post("promote", **move), 403, "forbidden")
    assert served.in_space(move["space"]).facts() == []
    ok(caller(spaces=[space, move["space"]]).post("promote", **move))
    assert [f.promoted_by for f in served.in_space(move["space"]).facts()] == ["ana"]


def test_only_an_operator_backdates(caller):
    writer = caller()
    for route, body in {
        "add": {"messages": "Hi."},
        "remember": {"text": "Hi."},
        "end": {"fact_id": "f"},
        "retract": {"fact_id": "f"},
    }.items():
        assert "backdate" in refused(
            writer.post(route, **body, recorded_at="2020"), 403, "forbidden"
        )
    assert lives(caller("operator"), "Rome", recorded_at="2020")["recorded_at"][:4] == "2020"


def test_records_rows_and_filters(caller):
    ana, tags = caller(), {"tags": ["hr", "eu"], "n": 2}
    receipt = ok(ana.post("add_record", record={"seats": 3}, id=7, metadata=tags))
    assert [(fact["subject"], fact["value"]) for fact in receipt["added"]] == [("7", "3")]
    assert len(ok(ana.post("remember_many", rows=[{"text": "Seats."}, {"text": "Hi."}]))) == 2
    where = {"tags": "hr", "n": {"$gt": 1}}
    assert ana.values(where=json.dumps(where)) == ["3"]
    assert [hit["metadata"] for hit in ok(ana.post("search", query="seats", where=where))] == [tags]
    backdated = ana.post("remember_many", rows=[{"text": "Hi.", "recorded_at": "2020"}])
    assert "backdate" in refused(backdated, 403, "forbidden")


def test_an_operator_forgets_restores_and_erases(caller):
    operator = caller("operator")
    rome, oslo = lives(operator, "Rome", at="2020"), lives(operator, "Oslo", at="2021")
    assert [f["id"] for f in ok(operator.post("forget", unused_for=0, dry_run=False))] == [
        rome["id"]
    ]
    assert [f["id"] for f in ok(operator.post("restore"))] == [rome["id"]]
    assert ok(operator.post("erase", fact_id=oslo["id"], dry_run=True))["facts"]
    assert operator.values() == ["Oslo"]
    ok(operator.post("erase", fact_id=oslo["id"]))
    assert operator.values("history") == ["Rome"]


def test_cypher_takes_an_operator_of_all_spaces_and_only_reads(caller):
    operator = caller("operator", spaces=None)
    lives(operator, "Rome", at="2020"), lives(operator, "Oslo", at="2021")
    query = "MATCH (f:Fact {space: $space}) RETURN f.value AS v, f.documentDate AS at ORDER BY at"
    assert ok(operator.post("cypher", query=query, limit=1)) == {
        "rows": [{"v": "Rome", "at": "2020-01-01T00:00:00Z"}],
        "truncated": True,
    }
    assert ok(operator.post("cypher", query="RETURN $n AS n", params={"n": 2}))["rows"] == [
        {"n": 2}
    ]
    assert "all spaces" in refused(caller("operator").post("cypher", query=query), 403, "forbidden")
    assert "read-only" in refused(operator.post("cypher", query="CREATE (n)"), 422, "invalid_input")


def test_an_expired_token_is_refused(served, client, space, monkeypatch):
    made = served.tokens().create("ana", spaces=[space], role="reader", expires=HOUR)
    ana = Caller(client, *made, space)
    assert ok(ana.get("/v1/token"))["expires_at"] is not None
    two_hours_on(monkeypatch)
    refusal = ana.get("facts")
    assert (refusal.status_code, "expired" in refusal.text) == (401, True)
    served.tokens().revoke(ana.token.id)


def test_a_receipt_says_what_was_redacted(caller):
    added = caller().post("add", messages="I like tea.", metadata={"password": "hunter2"})
    assert ok(added)["redacted"] == [
        {"kind": "password", "field": "metadata.password", "turn": None}
    ]
    assert "hunter2" not in added.text


def test_a_token_is_stored_hashed_and_revoked_at_once(caller, served, open_memory):
    ana, elsewhere = caller(), open_memory().tokens()
    stored = served.cypher("MATCH (t:Token {id: $id}) RETURN properties(t) AS t", id=ana.token.id)
    assert stored and ana.secret.rpartition("_")[2] not in str(stored)
    assert elsewhere.authenticate(ana.secret) == ana.token
    assert elsewhere.authenticate(ana.secret[:-1] + "01"[ana.secret[-1] == "0"]) is None
    ok(ana.get("facts"))
    elsewhere.revoke(ana.token.id)
    assert ana.token not in elsewhere.list()
    assert "revoked" in refused(ana.get("facts"), 401, "unauthorized")
    with pytest.raises(NotFoundError) as error:
        elsewhere.revoke(ana.secret)
    assert ana.secret not in str(error.value)
    with pytest.raises(InputError, match="at least one space"):
        elsewhere.create("ana", spaces=[], role="reader")


def test_every_error_has_one_shape_and_names_its_cause(caller):
    ana, as_json = caller(), {"Content-Type": "application/json"}
    for cause, response in {
        "as_of": ana.get("facts", as_of="2024"),
        "valid_at 'soon'": ana.get("facts", valid_at="soon"),
        "cursor": ana.get("facts", cursor="é"),
        "where": ana.get("facts", where="{"),
        "limit": ana.get("log", limit=0),
        "text": ana.post("remember"),
        "reversed": ana.post("remember", text="Hi.", valid_from="2024", valid_to="2023"),
        "not JSON": ana.send("POST", "add", headers=as_json, content=b"{"),
        "Content-Type": ana.send("POST", "add", content=b'{"messages": "Hi."}'),
    }.items():
        assert cause in refused(response, 422, "invalid_input")
    refused(ana.get("why", fact_id="nothing"), 404, "not_found")
    refused(ana.get("nothing"), 404, "not_found")
    refused(ana.get("/page/nothing.js"), 404, "not_found")
    assert "takes POST" in refused(ana.get("add"), 405, "method_not_allowed")
    refused(ana.post("remember", text="x" * (limits.FACT_CHARS + 1)), 413, "too_large")
    assert ok(ana.get("log"))["items"] == []


def test_a_fault_in_a_field_of_several_types_names_only_the_field(caller):
    ana = caller()
    for message, messages in {
        "messages: should be a valid string, or should be a valid list": 3,
        "messages.1.role: should be a valid string": ["Hi.", {"role": 3}],
    }.items():
        assert refused(ana.post("add", messages=messages), 422, "invalid_input") == message
    truth = ana.post("remember", text="Ana votes.", subject="Ana", predicate="votes", value=True)
    assert refused(truth, 422, "invalid_input").startswith("value: should be a valid string")


def test_the_servers_faults_keep_their_causes_from_callers(caller, monkeypatch, caplog):
    ana = caller()
    for error, status, code in [
        (ModelError("no answer from the-model-host"), 502, "model_failed"),
        (RuntimeError("a bug near the-model-host"), 500, "internal"),
    ]:

        def fail(*args, error=error, **kwargs):
            raise error

        monkeypatch.setattr(Memory, "flush", fail)
        response = ana.send("POST", "flush", headers={"Connection": "close"})
        assert "the-model-host" not in refused(response, status, code)
    assert "no answer from the-model-host" in caplog.text


def test_health_follows_the_store(open_memory):
    memory = open_memory()
    with serving(memory) as url:
        assert httpx.get(f"{url}/health", trust_env=False).status_code == 204
        assert httpx.head(f"{url}/health", trust_env=False).status_code == 204
        memory.close()
        refused(httpx.get(f"{url}/health", trust_env=False), 503, "store_unavailable")


def test_host_and_origin_are_checked(caller, client):
    ana, own = caller(), str(client.base_url).rstrip("/")
    for header, good, bad in [
        (
            "Host",
            ["localhost:1", "[::1]:80", "Memory.Test"],
            ["other.test", "localhost.other.test"],
        ),
        (
            "Origin",
            [own, "https://memory.test"],
            ["null", "http://other.test", "http://localhost:1"],
        ),
    ]:
        for value in good:
            ok(ana.send("GET", "facts", headers={header: value}))
        for value in bad:
            assert header in refused(
                ana.send("GET", "/", headers={header: value}), 403, "forbidden"
            )


def test_a_body_past_the_limit_is_refused_declared_or_not(caller):
    ana, as_json = caller(), {"Content-Type": "application/json"}
    chunks = [b'{"text": "Hi."', *[b" " * 2**20] * (limits.REQUEST_BYTES // 2**20), b"}"]
    for content in b"".join(chunks), iter(chunks):
        refused(ana.send("POST", "remember", headers=as_json, content=content), 413, "too_large")
    assert ana.values() == []
    ok(ana.send("POST", "remember", headers=as_json, content=iter([chunks[0], b"}"])))


def test_every_answer_has_the_security_headers(client):
    for path in "/", "/docs", "/page/main.js", "/v1/token", "/nothing":
        headers = client.get(path).headers
        assert "default-src 'none'" in headers["content-security-policy"]
        assert "unsafe" not in headers["content-security-policy"]
        assert headers["x-content-type-options"] == "nosniff"


@pytest.mark.parametrize("name", ["add", "remember", "end", "retract", "take", "promote", "erase"])
def test_a_route_takes_every_argument_of_its_method(client, name):
    arguments = set(inspect.signature(getattr(Memory, name)).parameters) - {"self"}
    schemas = ok(client.get("/openapi.json"))["components"]["schemas"]
    assert set(schemas[f"{name.title()}Arguments"]["properties"]) == arguments


def test_the_graph_is_read(caller):
    ana = caller()
    ok(ana.post("add", messages="I live in Oslo.", at="2024-01-10", session_id="a/b"))
    triple = {"subject": "Oslo", "predicate": "visitor", "value": "Mia"}
    ok(ana.post("remember", text="Mia came to Oslo.", **triple, event_date="2024-03-09"))
    assert ana.values(value="oslo") == ["Oslo"]
    assert (
        ana.values(during=["2024-03", "2024-04"]) == ana.values(during=["2024-03", ""]) == ["Mia"]
    )
    assert ana.values("neighbours", name="user", depth=2) == ["Oslo", "Mia"]
    (path,) = ok(ana.get("paths", a="Mia", b="user"))
    assert [fact["value"] for fact in path] == ["Mia", "Oslo"]
    assert ok(ana.get("paths", a="Mia", b="user", valid_at="2024-02")) == []
    assert [entity["name"] for entity in ok(ana.get("entities"))["items"]] == ["Oslo", "user"]
    assert [session["id"] for session in ok(ana.get("sessions"))["items"]] == ["a/b"]
    assert ok(ana.get("session", id="a/b"))["messages"][0]["content"] == "I live in Oslo."
    assert ana.get("session", id="a/b", known_at="2024").status_code == 404
    assert ana.get("facts", during="2024").status_code == 422
    assert ana.get("neighbours", name="user", depth=0).status_code == 422
