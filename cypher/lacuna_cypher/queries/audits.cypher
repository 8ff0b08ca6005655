// The pools of audits, which are large and so are read one at a time; see lacuna.confidence.audits.pools.

// name: write_pool
MERGE (entry:Entry {kind: 'audit pool', key: $key})
SET entry.value = $value

// name: read_pool
MATCH (entry:Entry {kind: 'audit pool', key: $key})
RETURN entry.value

// name: delete_pool
MATCH (entry:Entry {kind: 'audit pool', key: $key})
DELETE entry
