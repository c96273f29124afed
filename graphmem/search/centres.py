"""What each session is about: the sum of the vectors of its turns."""

from weakref import WeakKeyDictionary

import numpy as np

from graphmem.search.index import TURN, Index
from graphmem.search.tables import Array

_measured: WeakKeyDictionary[Index, tuple[Array, Array]] = WeakKeyDictionary()
"""For each session, a stamp of the vectors last summed and the length of their sum."""


class Centres:
    """Only eligible turns count. After a write, only the sessions that changed are summed again."""

    def __init__(self, index: Index, eligible: Array) -> None:
        owners = index.vectors["row"]
        self._vectors = (eligible & (index.items["sort"] == TURN))[owners].nonzero()[0]
        self._sessions = index.items["session"][owners[self._vectors]].astype(np.intp)
        # No two sets of whole numbers have the same sum of sines.
        stamps = np.bincount(self._sessions, np.sin(self._vectors + 1), len(index.sessions))
        self._lengths = np.ones(len(stamps))
        changed = stamps != 0
        if known := _measured.get(index):
            same = (known[0] == stamps[: len(known[0])]).nonzero()[0]
            self._lengths[same], changed[same] = known[1][same], False
        self._measure(index, changed[self._sessions].nonzero()[0])
        _measured[index] = stamps, self._lengths

    def cosines(self, of_vectors: Array, shared: float) -> Array:
        """A question's cosine with each session, from its cosine with each vector.

        Those leave out what is `shared` by all of a model's vectors, so the lengths must too.
        """
        lengths = self._lengths
        if shared:
            counts = np.bincount(self._sessions, minlength=len(lengths)).clip(1)
            lengths = np.sqrt(np.maximum((lengths**2 - shared * counts**2) / (1 - shared), counts))
        sums = np.bincount(self._sessions, of_vectors[self._vectors], len(self._lengths))
        cosines: Array = sums / lengths
        return cosines

    def _measure(self, index: Index, members: Array) -> None:
        members = members[np.argsort(self._sessions[members], kind="stable")]
        sessions, starts = np.unique(self._sessions[members], return_index=True)
        groups = np.split(self._vectors[members], starts)[1:]
        vectors, scales = index.vectors["vector"], index.vectors["scale"]
        for session, rows in zip(sessions, groups, strict=True):
            centre = np.einsum("i,ij->j", scales[rows], vectors[rows])
            self._lengths[session] = max(float(np.linalg.norm(centre)), 1.0)
