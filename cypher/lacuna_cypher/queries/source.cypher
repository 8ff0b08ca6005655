// Reading a database that is not the KB's, to import it. Nothing here writes.

// name: keys
SHOW CONSTRAINTS YIELD type, entityType, labelsOrTypes, properties
WHERE entityType = 'NODE' AND (type ENDS WITH 'UNIQUENESS' OR type ENDS WITH 'KEY')
RETURN labelsOrTypes[0], properties

// name: neosemantics
OPTIONAL MATCH (prefixes:_NsPrefDef)
OPTIONAL MATCH (config:_GraphConfig)
RETURN properties(prefixes), properties(config) LIMIT 1

// name: nodes
MATCH (node)
RETURN elementId(node), labels(node), properties(node)

// name: relationships
MATCH (s)-[r]->(o)
RETURN elementId(s), type(r), elementId(o), keys(r)

// name: facts
MATCH (s:Resource)-[fact]->(o)
RETURN s.uri, type(fact), coalesce(o.uri, o.term), fact.graphs
