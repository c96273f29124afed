"""The items that a search may return, and the statistics that ranking takes from them alone."""

import numpy as np

from graphmem.search.centres import Centres
from graphmem.search.index import NONE, REPLY, SUMMARY, TURN, Index
from graphmem.search.tables import Array

_REPLY_VOICE = 0.125
"""How much a reply's words count towards what its session is about."""


class Corpus:
    def __init__(self, index: Index, eligible: Array, replaced: Array) -> None:
        items = index.items
        sort, lengths = items["sort"], items["length"]
        self.eligible = eligible
        self.replaced = replaced
        """The rows of past facts, which may point to a current one."""
        self.size = int(np.count_nonzero(eligible))
        self.length = float(lengths.sum(where=eligible, dtype=np.float64)) / (self.size or 1) or 1.0
        embedded = eligible & items["embedded"]
        self.has_vectors = bool(embedded.any())
        self.unembedded_replies = (eligible & ~embedded & (items["prompt"] != NONE)).nonzero()[0]

        self.session = items["session"].astype(np.intp)
        self.alone = self.session == 0
        self.voice = np.zeros(items.size, np.float32)
        self.voice[eligible & ((sort == TURN) | (sort == SUMMARY))] = 1
        self.voice[eligible & (sort == REPLY)] = _REPLY_VOICE
        count = len(index.sessions)
        self.session_lengths = np.bincount(self.session, lengths * self.voice, count)
        self.sessions = int(np.count_nonzero(self.session_lengths))
        self.session_length = float(self.session_lengths.sum()) / (self.sessions or 1)
        self.centres = Centres(index, eligible)
