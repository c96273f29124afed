// The paths of up to four facts that join $a and $b at $validAt, by what was known at $knownAt.
// A fact joins its subject and value, in either direction, or with no triple, all that it mentions.
OPTIONAL MATCH (m:Alias {space: $space})
WHERE m.merges AND m.recordedAt <= $knownAt AND $knownAt < m.expiredAt
WITH collect(m{.name, .source, .target}) AS merges
MATCH (e:Edge {space: $space})
WHERE e.audience = 'team'
  AND e.validFrom <= $validAt AND $validAt < e.validTo
  AND e.recordedAt <= $knownAt AND $knownAt < e.expiredAt
MATCH (e)<-[:ASSERTS]-(opener:Fact)
// The fact that opened the Edge words it, unless it has been restated in other words.
OPTIONAL MATCH (opener)<-[:CITES]-(v:Verdict)-[:JUDGES]->(restatement:Fact)
WHERE v.audience = 'team' AND v.edgeFrom = e.validFrom AND v.wordsFrom <= $validAt
  AND v.recordedAt <= $knownAt AND $knownAt < v.expiredAt
WITH merges, e, opener, restatement ORDER BY v.wordsFrom DESC
WITH merges, e, opener, collect(restatement) AS restatements
WITH merges, head(restatements + [opener]) AS f, CASE
  WHEN e.predicate IS NULL OR e.value IS NULL
  THEN [(opener)-[:MENTIONS]->(n:Entity) | {id: n.id, name: n.name}]
  ELSE [{id: e.subjectId, name: e.subject}, {id: coalesce(e.objectId, e.valueId), name: e.value}]
END AS named
// Names are followed through up to five merges.
WITH collect({text: f.text, id: f.id, named: named}) AS facts,
  [m IN merges | {name: m.name, source: m.source, target: reduce(id = m.target, i IN range(1, 4) |
    coalesce(head([other IN merges WHERE other.source = id | other.target]), id))}] AS roots
UNWIND facts AS fact
WITH roots, fact, [n IN fact.named | {name: toLower(n.name),
  id: coalesce(head([m IN roots WHERE m.source = n.id | m.target]), n.id)}] AS ends
UNWIND ends AS x
UNWIND [other IN ends WHERE other.id <> x.id] AS y
WITH roots, collect(DISTINCT {start: x.id, stop: y.id, text: fact.text, id: fact.id}) AS steps,
  collect(DISTINCT CASE WHEN x.name = toLower($a) THEN x.id END) AS namedA,
  collect(DISTINCT CASE WHEN x.name = toLower($b) THEN x.id END) AS namedB
WITH steps, namedA + [m IN roots WHERE toLower(m.name) = toLower($a) | m.target] AS starts,
  namedB + [m IN roots WHERE toLower(m.name) = toLower($b) | m.target] AS goals
// A path is one or two steps from $a, and then at most two that end at $b.
WITH [s IN steps WHERE s.start IN starts AND NOT s.start IN goals] AS firsts, starts, goals,
  [s IN steps WHERE NOT s.start IN starts + goals AND NOT s.stop IN starts] AS later
WITH firsts, later, goals, [s IN later WHERE s.stop IN goals] AS lasts
WITH firsts, later, goals, lasts, [s IN lasts | s.start] AS nearB
WITH firsts, later, goals, lasts, lasts + [s IN later WHERE s.stop IN nearB] AS thirds
UNWIND firsts AS s1
UNWIND CASE WHEN s1.stop IN goals THEN [[s1]]
  ELSE [s IN later WHERE s.start = s1.stop | [s1, s]] END AS two
WITH goals, lasts, thirds, two, last(two) AS s2, s1
UNWIND CASE WHEN s2.stop IN goals THEN [two]
  ELSE [s IN thirds WHERE s.start = s2.stop AND s.stop <> s1.stop | two + [s]] END AS three
WITH goals, lasts, three, last(three) AS s3
UNWIND CASE WHEN s3.stop IN goals THEN [three]
  ELSE [s IN lasts WHERE s.start = s3.stop | three + [s]] END AS path
WITH DISTINCT [s IN path | s.text] AS facts, [s IN path | s.id] AS factIds
WHERE all(id IN factIds WHERE single(other IN factIds WHERE other = id))
RETURN size(facts) AS hops, facts, factIds
ORDER BY hops, facts, factIds
