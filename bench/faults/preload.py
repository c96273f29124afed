"""What each writer would spend a second on. Its parent does it once, and opens no store."""

from contextlib import suppress
from datetime import UTC, datetime
from importlib import import_module

from graphmem.ingest import vocabulary
from graphmem.ingest.offline import OfflineExtractor
from graphmem.protocols import ExtractionRequest, Turn
from graphmem.store.schema import LABELS

for _name in "bench.faults", "graphmem.ingest.bulk", "graphmem.search.searcher", "arcadedb":
    with suppress(ImportError):
        import_module(_name)
for _record in LABELS.values():
    _record.model_rebuild()
vocabulary.load(None)
_turn = Turn(index=0, role="user", speaker="user", text="I live in Oslo.", at=datetime.now(UTC))
OfflineExtractor().extract(ExtractionRequest(turns=[_turn]))
