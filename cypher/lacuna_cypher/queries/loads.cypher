// The record of imports. Each is written under the lease, which keeps the numbers distinct.

// name: record
OPTIONAL MATCH (earlier:Import)
WITH count(earlier) AS number
CREATE (import:Import {number: number + 1})
SET import += $record

// name: list
MATCH (import:Import) WHERE $before IS NULL OR import.number < $before
RETURN import.number, import.time, import.added, import.revision, import.details
ORDER BY import.number DESC LIMIT $limit
