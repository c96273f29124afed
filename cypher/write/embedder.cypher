// Records a space's embedder. A new epoch tells every client to rebuild its index.
MATCH (s:Space {id: $space})
SET s.embedder = $embedder, s.unembedded = $unembedded, s.epoch = $epoch
