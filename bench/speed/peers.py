"""Graphiti and Mem0, behind the same few calls. This runs in the peers' own environment."""

import asyncio
import logging
import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from bench.speed import model, texts
from bench.speed.texts import Layout
from graphmem import Embedder

REQUIREMENTS = ["graphiti-core==0.31.2", "mem0ai==2.2.1", "faiss-cpu==1.16.1"]
ENVIRONMENT = {
    "GRAPHITI_TELEMETRY_ENABLED": "false",
    "MEM0_TELEMETRY": "False",
    "EMBEDDING_DIM": "384",
}
_SESSIONS_A_BATCH = 10


class _Vectors:
    """graphmem's embedder, under the method names that either peer calls."""

    def __init__(self, embedder: Embedder) -> None:
        self._embedder = embedder

    def embed_batch(self, batch: Sequence[str], *_: object) -> list[list[float]]:
        return list(self._embedder.embed(batch).tolist()) if batch else []

    def embed(self, text: str, *_: object) -> list[float]:
        return self.embed_batch([text])[0]

    async def create_batch(self, input_data_list: list[str]) -> list[list[float]]:
        return self.embed_batch(input_data_list)

    async def create(self, input_data: str | list[str]) -> list[float]:
        return self.embed(input_data if isinstance(input_data, str) else input_data[0])


class Graphiti:
    def __init__(self, address: str, embedder: Embedder, url: str) -> None:
        import graphiti_core
        from graphiti_core.cross_encoder.openai_reranker_client import OpenAIRerankerClient
        from graphiti_core.embedder import EmbedderClient
        from graphiti_core.llm_client import LLMConfig
        from graphiti_core.llm_client.openai_generic_client import OpenAIGenericClient

        logging.getLogger("neo4j").setLevel(logging.ERROR)
        config = LLMConfig(api_key="-", base_url=url, model=model.NAME, small_model=model.NAME)
        self._vectors = type("Vectors", (_Vectors, EmbedderClient), {})(embedder)
        self._run = asyncio.Runner().run
        self._graph = graphiti_core.Graphiti(
            address,
            "neo4j",
            os.environ["NEO4J_PASSWORD"],
            llm_client=OpenAIGenericClient(config),
            embedder=self._vectors,
            cross_encoder=OpenAIRerankerClient(config),  # Its default search does not call it.
        )
        self._run(self._graph.build_indices_and_constraints())
        self._run(self._graph.driver.execute_query("CALL db.awaitIndexes(600)"))

    def add(self, space: str, session: int) -> int:
        body = "\n".join(f"user: {turn}" for turn in texts.turns(session))
        at = texts.said_at(session)
        added = self._run(self._graph.add_episode(str(session), body, "chat", at, group_id=space))
        return len(added.edges)

    def fill(self, layout: Layout) -> None:
        """By its bulk writer: `add_episode` would take hours."""
        from graphiti_core.edges import EntityEdge
        from graphiti_core.nodes import EntityNode
        from graphiti_core.utils.bulk_utils import add_nodes_and_edges_bulk

        for first in layout.sessions[::_SESSIONS_A_BATCH]:
            nodes, edges = {}, []
            for session in layout.sessions[first : first + _SESSIONS_A_BATCH]:
                space, at = layout.space_of(session), texts.said_at(session)
                said = texts.read(" ".join(texts.turns(session)))
                vectors = self._vectors.embed_batch([fact.text for fact in said])
                for fact, vector in zip(said, vectors, strict=True):
                    ends = {f"{space} {name}": name for name in (fact.subject, fact.value)}
                    for key, name in ends.items():
                        nodes[key] = EntityNode(uuid=key, name=name, group_id=space)
                    source, target = ends
                    edge = EntityEdge(
                        source_node_uuid=source,
                        target_node_uuid=target,
                        name=fact.topic.predicate.upper(),
                        fact=fact.text,
                        fact_embedding=vector,
                        group_id=space,
                        created_at=at,
                        valid_at=at,
                    )
                    edges.append(edge)
            driver, entities = self._graph.driver, list(nodes.values())
            self._run(add_nodes_and_edges_bulk(driver, [], [], entities, edges, self._vectors))

    def search(self, space: str, query: str) -> list[str]:
        found = self._run(self._graph.search(query, group_ids=[space], num_results=10))
        return [edge.fact for edge in found]

    def close(self) -> None:
        self._run(self._graph.close())


class Mem0:
    def __init__(self, folder: str, embedder: Embedder, url: str, provider: str) -> None:
        os.environ["MEM0_DIR"] = folder
        import mem0

        logging.getLogger("mem0").setLevel(logging.ERROR)
        store: dict[str, Any] = {"path": str(Path(folder, provider)), "embedding_model_dims": 384}
        store |= {"on_disk": True} if provider == "qdrant" else {"distance_strategy": "cosine"}
        endpoint = {"api_key": "-", "openai_base_url": url, "model": model.NAME}
        self._memory = mem0.Memory.from_config(
            {
                "vector_store": {"provider": provider, "config": store},
                "llm": {"provider": "openai", "config": endpoint},
                "embedder": {"provider": "openai", "config": endpoint},
            }
        )
        self._memory.embedding_model = _Vectors(embedder)

    def add(self, space: str, session: int) -> int:
        messages = [{"role": "user", "content": turn} for turn in texts.turns(session)]
        return len(self._memory.add(messages, user_id=space)["results"])

    def fill(self, layout: Layout) -> None:
        for session in layout.sessions:
            self.add(layout.space_of(session), session)

    def search(self, space: str, query: str) -> list[str]:
        found = self._memory.search(query, top_k=10, filters={"user_id": space})
        return [result["memory"] for result in found["results"]]

    def close(self) -> None:
        if client := getattr(self._memory.vector_store, "client", None):
            client.close()
