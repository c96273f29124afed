"""Takes an erased name out of the labels that callers chose, and keeps what they label."""

import json
from collections.abc import Callable
from typing import Any

from graphmem.ledger.selection import Selection, audience
from graphmem.store.sessions import ERASED
from graphmem.text import digest

_HIDDEN = "[erased]"


def hide_name(chosen: Selection, is_named: Callable[[str], bool]) -> None:
    """In metadata, speakers, recipients, session ids and the names of snapshots."""

    def hidden(value: Any) -> Any:
        if isinstance(value, list):
            return list(map(hidden, value))
        return _HIDDEN if is_named(str(value)) else value

    for label in "Session", "Chunk", "Fact", "Summary":
        for node in filter(chosen.visible, chosen.nodes[label].values()):
            metadata = json.loads(node["metadata"] or "{}")
            cleaned = {key: hidden(value) for key, value in metadata.items() if not is_named(key)}
            if cleaned != metadata:
                encoded = json.dumps(cleaned, ensure_ascii=False, sort_keys=True)
                _set(chosen, label, node["id"], metadata=encoded)
            for key in ("speaker", "recipient") if label == "Fact" else ():
                if node[key] and is_named(node[key]):
                    _set(chosen, label, node["id"], **{key: None})
    hide_sessions(
        chosen,
        chosen.where("Session", lambda node: chosen.visible(node) and is_named(node["name"])),
    )
    for node in chosen.nodes["Snapshot"].values():
        if is_named(node["name"]):
            name, revision = (
                f"{ERASED}{node['revision']}",
                chosen.survey.revisions[node["recordedAt"]],
            )
            new_id = digest(chosen.reading.head.id, "snapshot", name)  # The old name is free again.
            _set(chosen, "Snapshot", node["id"], name=name, id=new_id)
            _set(chosen, "Revision", revision.id, result=json.dumps(name))


def hide_sessions(chosen: Selection, uids: set[str]) -> None:
    """Give sessions ids that say nothing. Each keeps its uid, so its old id still finds it."""
    sessions = [chosen.nodes["Session"][uid] for uid in uids]
    ids = {s["id"]: ERASED + digest(chosen.reading.head.id, s["name"])[:12] for s in sessions}
    for uid, hidden in ids.items():
        _set(chosen, "Session", uid, id=hidden)
    for label in "Chunk", "Fact", "Summary", "Rejection":
        for i, node in chosen.nodes[label].items():
            if node["sessionUid"] in ids:
                _set(chosen, label, i, sessionId=ids[node["sessionUid"]])
    by_name = {(audience(s), s["name"]): ids[s["id"]] for s in sessions}
    for revision in chosen.survey.revisions.values() if sessions else ():
        result = json.loads(revision.result or "null")
        name = result.get("session_id") if isinstance(result, dict) else None
        if hidden := by_name.get((revision.audience, name), ""):
            _set(
                chosen, "Revision", revision.id, result=json.dumps(result | {"session_id": hidden})
            )


def _set(chosen: Selection, label: str, node_id: str, /, **properties: Any) -> None:
    chosen.labels.setdefault((label, node_id), {}).update(properties)
