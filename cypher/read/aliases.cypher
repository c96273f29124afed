// Every version of the aliases from or to these names.
UNWIND $ids AS id
MATCH (a:Alias {source: id})
RETURN properties(a) AS alias
UNION ALL
UNWIND $ids AS id
MATCH (a:Alias {target: id})
RETURN properties(a) AS alias
