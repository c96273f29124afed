// Ends beliefs in system time: the one edit that an Edge, a Verdict or an UPDATES link ever gets.
CALL () {
  UNWIND $edges AS id
  MATCH (e:Edge {id: id})
  SET e.expiredAt = $now
}
CALL () {
  UNWIND $verdicts AS id
  MATCH (v:Verdict {id: id})
  SET v.expiredAt = $now
}
CALL () {
  UNWIND $links AS link
  MATCH (older:Fact {id: link.older})<-[u:UPDATES]-(newer:Fact)
  WHERE newer.id = link.newer AND u.effect = link.effect AND u.audience = link.audience
    AND u.expiredAt > $now
  SET u.expiredAt = $now
}
