"""The LongMemEval and LoCoMo harness, on a tiny dataset written for these tests."""

import bz2
import gzip
import json
import lzma
import re
import sys
from types import SimpleNamespace

import huggingface_hub
import pytest

import graphmem
from bench.__main__ import run
from bench.harness import metrics
from tests.support.scripted_model import Failure, ScriptedModel

CHATTER = ["sourdough starters", "tide tables", "chess openings", "bonsai wiring", "jazz chords"]
CHATTER += ["glacier hikes", "tax forms"]


def turn(content, role="user", **labels):
    return {"role": role, "content": content, **labels}


def record(name, kind, question, answer, *evidence):
    """A question in the official format, its evidence listed first though said last."""
    chatter = [[turn(f"Explain {topic}."), turn("Gladly.", "assistant")] for topic in CHATTER]
    ids = [f"answer_{name}_{n}" for n in range(len(evidence))]
    return {
        "question_id": name,
        "question_type": kind,
        "question": question,
        "question_date": "2023/05/30 (Tue) 08:00",
        "answer": answer,
        "answer_session_ids": ids,
        "haystack_session_ids": [*ids, "twice", "twice", *CHATTER[2:], "empty"],
        "haystack_dates": [f"2023/05/30 (Tue) 2{n}:00" for n in range(len(evidence))]
        + [f"2023/05/0{n} (Mon) 10:00" for n in range(1, 9)],
        "haystack_sessions": [*evidence, *chatter, [turn(" ")]],
    }


RECORDS = [
    record(
        "kayaks",
        "multi-session",
        "How many kayaks have I built?",
        2,
        [turn("I built a cedar kayak in the shed.", has_answer=True)],
        [turn("My second kayak is built at last.", has_answer=True)],
    ),
    record(
        "glue",
        "single-session-assistant",
        "Which glue was suggested for the violin?",
        "Hide glue",
        [turn("A violin seam has opened."), turn("Use hide glue.", "assistant", has_answer=True)],
    ),
    record(
        "missed",
        "temporal-reasoning",
        "Which instrument was bought?",
        "An oboe",
        [turn("An oboe came by post.", has_answer=True)],
    ),
    record("zebra_abs", "multi-session", "What is my zebra called?", "Never said", [turn("Hi.")]),
]


class Spy:
    """An extractor and an embedder that note all they are shown."""

    name = "spy"
    seen = []

    def extract(self, request):
        self.seen.append(request.model_dump_json())
        return graphmem.Extraction(usage=graphmem.Usage(calls=1))

    def embed(self, texts):
        self.seen.extend(texts)
        return [[1.0, text.count("kayak")] for text in texts]


SPY = f"py:{__name__}:Spy"


@pytest.fixture
def bench(scored, monkeypatch):
    """Runs a benchmark on some bytes, and returns its results."""
    monkeypatch.setattr(Spy, "seen", [])

    def start(*options, data=RECORDS, name="longmemeval", chart=False):
        return scored(name, *options, data=data, chart=chart)

    return start


def means(result, measure, system="graphmem"):
    groups = result["metrics"][system].items()
    return {group: scores[measure]["mean"] for group, scores in groups if measure in scores}


def test_scores_each_type_by_both_rules(bench, store, tmp_path, capsys):
    result = bench("--store", store, chart=True)

    expected = {"multi-session": 1, "single-session-assistant": 1, "temporal-reasoning": 0}
    assert means(result, "recall_all@5") == {"all": 0.6667, **expected}
    assert means(result, "delivered@2000") == {"all": 0.6667, **expected}
    # The official rule has no gold where only the assistant gave the answer.
    assert result["metrics"]["graphmem"]["all"]["official_recall_all@5"]["n"] == 2
    assert means(result, "delivered@2000", "bm25")["single-session-assistant"] == 0
    assert [row["id"] for row in result["rows"]] == ["kayaks", "glue", "missed"]
    assert sorted(result["rows"][0]["retrieved"]) == ["answer_kayaks_0", "answer_kayaks_1"]
    assert result["latency_ms"]["search"]["p50"] > 0
    assert re.search(r"\| all +\| 3 +\| 66.7 \(21-94\)", capsys.readouterr().out)
    assert (tmp_path / "out" / "chart.png").read_bytes().startswith(b"\x89PNG")
    assert "accuracy" not in json.dumps(result)


def test_plug_ins_and_the_store_never_see_a_label(bench, tmp_path):
    folder = tmp_path / "store"
    result = bench("--extractor", SPY, "--embedder", SPY, "--store", folder)

    assert list(result["metrics"]) == ["graphmem", "bm25", "dense", "hybrid"]
    assert means(result, "recall_all@5", "dense")["multi-session"] == 1
    assert result["cost"]["extractor_calls"] == result["cost"]["sessions"] == 25
    with graphmem.Memory(folder, llm=False, embedder=False) as memory:
        stored = memory.cypher("MATCH (n) RETURN properties(n) AS node")
    for shown in (" ".join(Spy.seen), str(stored)):
        assert "cedar kayak" in shown
        assert not re.search("answer_|has_answer|multi-session|twice|'kayaks'", shown)


def test_a_text_is_embedded_once_across_runs(bench, tmp_path):
    bench("--embedder", SPY, "--limit", 1)
    assert Spy.seen.count("Explain tide tables.") == 1
    assert bench("--embedder", SPY, "--limit", 2, "--budgets", 500)["resumed"] == 0
    assert Spy.seen.count("Explain tide tables.") == 1


def test_a_reranker_reads_each_pair_once(bench, monkeypatch):
    read = []

    def predict(pairs, **_):
        read.extend(pairs)
        return [float("cedar" in text) for _, text in pairs]

    library = SimpleNamespace(CrossEncoder=lambda *_, **__: SimpleNamespace(predict=predict))
    monkeypatch.setitem(sys.modules, "sentence_transformers", library)
    result = bench("--reranker", "any", "--limit", 1)
    assert result["rows"][0]["retrieved"][0] == "answer_kayaks_0"
    assert len(read) == len(set(read)) > 2


@pytest.mark.parametrize("compress", [gzip.compress, lzma.compress, bz2.compress])
def test_streams_compressed_files(bench, compress):
    # Nothing is read past the limit, where this file is broken.
    data = json.dumps(RECORDS).encode()[:-1] + b" " * 200_000 + b"!"
    assert bench("--limit", 1, data=compress(data))["questions"] == 1


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (b"", "cannot be read"),
        (b'{"a": 1}', "no array of records"),
        (lzma.compress(json.dumps(RECORDS).encode())[:90], "cannot be read"),
        ([{"question": "?"}], "record 1 cannot be used: it lacks 'haystack_session_ids'"),
        ([RECORDS[0] | {"haystack_dates": []}], "record 1 cannot be used"),
        (RECORDS[3:], "no question to score"),
    ],
    ids=["empty", "object", "cut off", "other format", "uneven", "unanswerable"],
)
def test_a_bad_file_is_named(bench, capsys, data, cause):
    assert bench(data=data) is None
    assert cause in capsys.readouterr().err


def test_fetches_an_official_file_by_name(tmp_path, monkeypatch, capsys, embedded_folder):
    def download(repository, filename, repo_type):
        if "oracle" not in filename:
            raise ConnectionError
        (path := tmp_path / filename).write_text(json.dumps(RECORDS[:1]))
        return str(path)

    monkeypatch.setattr(huggingface_hub, "hf_hub_download", download)
    monkeypatch.setattr("bench.harness.report._chart", lambda *_: None)
    monkeypatch.chdir(tmp_path)
    assert run(["longmemeval", "oracle", "--embedder", "none", "--store", embedded_folder]) == 0
    assert "longmemeval_oracle.json, 1 questions" in capsys.readouterr().out
    assert run(["longmemeval", "s"]) == 1
    assert "cannot fetch longmemeval_s_cleaned.json" in capsys.readouterr().err


def test_reads_judges_and_resumes(bench, tmp_path, monkeypatch):
    def answer(body):
        prompt = body["messages"][0]["content"]
        if body["model"] == "reader":
            return "Two." if "cedar kayak" in prompt else "I do not know."
        return "Yes." if "Reply: Two" in prompt or "cannot be answered" in prompt else "no"

    models = "--reader", "reader", "--judge", "judge"
    with ScriptedModel(answer, answer, answer, Failure(400), default=answer) as model:
        monkeypatch.setenv("GRAPHMEM_LLM_URL", model.url)
        assert bench(*models) is None
        result = bench(*models)

    assert result["resumed"] == 1
    assert len(model.requests) == 2 * len(RECORDS) + 1  # Only the failed call was made twice.
    assert means(result, "accuracy") == {
        "all": 0.5,
        "multi-session": 1,
        "single-session-assistant": 0,
        "temporal-reasoning": 0,
        "abstention": 1,
    }
    assert result["metrics"]["graphmem"]["all"]["recall_all@5"]["n"] == 3
    assert sum("out by one" in prompt for prompt in model.prompts) == 1
    lines = (tmp_path / "out" / "hypotheses.jsonl").read_text().splitlines()
    assert json.loads(lines[0]) == {"question_id": "kayaks", "hypothesis": "Two."}
    assert len(lines) == len(RECORDS)


def test_an_ablation_turns_each_signal_off(bench):
    asked = record(
        "dated", "any", "What did I explain today?", "-", [turn("Explain how a box kite flies.")]
    )
    variants = bench("--ablate", "--sweep", data=[asked])["variants"]
    found = {name: scores["recall_all@5"]["mean"] for name, scores in variants.items()}
    assert (found["graphmem"], found["without period"], found["period x 1.5"]) == (1, 0, 1)


def test_cross_validation_chooses_without_seeing_the_question():
    # Each setting is right on one fold alone, so the choice made on the other is always wrong.
    tried = [{"a": {"found": at % 2}, "b": {"found": 1 - at % 2}} for at in range(4)]
    assert metrics.cross_validated(tried, folds=2) == [{"found": 0}] * 4


def test_locomo(bench):
    def said(session, *texts):
        return [
            {"speaker": ["Ida", "Olu"][n % 2], "dia_id": f"D{session}:{n + 1}", "text": text}
            for n, text in enumerate(texts)
        ]

    conversation = {
        "session_1_date_time": "1:56 pm on 8 May, 2023",
        "session_1": said(1, "The kiln arrived.", "Lovely."),
        "session_2_date_time": "9:05 am on 2 June, 2023",
        "session_2": said(2, "The kiln cracked a vase.", "Look at this."),
        "session_3_date_time": "9:05 am on 3 June, 2023",
    }
    conversation["session_2"][1]["blip_caption"] = "a photo of a heron"
    asked = [
        {"question": "How is the kiln?", "answer": "-", "evidence": ["D1:1; D2:1"], "category": 1},
        {"question": "Who saw a heron?", "answer": "Olu", "evidence": ["D2:2"], "category": 4},
        {"question": "Is it art?", "answer": "Yes", "evidence": [], "category": 3},
        {"question": "What did Olu crack?", "evidence": ["D2:1"], "category": 5},
    ]
    data = [{"sample_id": "c", "conversation": conversation, "qa": asked}]
    result = bench(name="locomo", data=data)
    assert means(result, "delivered@2000") == {"all": 1, "multi-hop": 1, "single-hop": 1}
    assert (result["questions"], result["cost"]["sessions"]) == (3, 2)


def test_the_measures():
    scores = metrics.retrieval(["x", "a", "x2", "b", "x3", "c"], {"a", "b", "c"})
    assert (scores["recall_any@5"], scores["recall_all@5"], scores["recall_all@10"]) == (1, 0, 1)
    assert scores["ndcg@5"] == pytest.approx((1 + 1 / 2) / (1 + 1 + 0.6309), abs=1e-4)
    assert metrics.summary([1] * 9 + [0]) == {"mean": 0.9, "low": 0.5958, "high": 0.9821, "n": 10}

    long = " ".join(map(str, range(500)))
    assert metrics.is_delivered(long, long[700:1100])
    assert not metrics.is_delivered(long, long[700:1099])
    assert metrics.is_delivered("abcdefgh", "..cdef..")
    assert not metrics.is_delivered("abcdefgh", "abc efg")


def test_answers_and_verdicts_can_come_from_files(scored, tmp_path, capsys):
    folder = tmp_path / "qa"
    result = scored("longmemeval", "--prompts", folder, "--no-baselines", data=RECORDS)
    assert list(result["metrics"]) == ["graphmem"]
    key = [json.loads(line) for line in (folder / "key.jsonl").read_text().splitlines()]
    prompt = (folder / "prompts" / f"{key[3]['id']}.txt").read_text()
    assert prompt.endswith("</memory>\n\nDate: 2023-05-30\nQuestion: What is my zebra called?\n")
    assert "abs" not in key[3]["id"] and "Never said" not in prompt

    def reply(name, rows):
        (folder / name).write_text("\n".join(map(json.dumps, rows)))
        return run(["qa", str(folder)])

    assert reply("answers.jsonl", [{"id": row["id"], "answer": "Two"} for row in key]) == 0
    assert "Reference: 2\n\nReply: Two" in (folder / "judge" / f"{key[0]['id']}.txt").read_text()
    verdicts = [{"id": row["id"], "correct": row["answer"] == "2"} for row in key]
    assert reply("verdicts.jsonl", verdicts[1:]) == 1
    assert key[0]["id"] in capsys.readouterr().err
    assert reply("verdicts.jsonl", verdicts) == 0
    assert "| all | 4 | 25.0" in capsys.readouterr().out
