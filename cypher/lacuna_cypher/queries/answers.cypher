// The ledger of answers; see lacuna.answers.

// name: lock
MATCH (meta:Lacuna)
SET meta.fence = true
RETURN coalesce(meta.ledger_version, 0)

// name: since
MATCH (event:Event) WHERE event.number >= $number
RETURN event.number, event.version, event.value ORDER BY event.number

// name: append
MATCH (meta:Lacuna)
SET meta.ledger_version = $version
WITH meta
UNWIND range(0, size($values) - 1) AS i
CREATE (:Event {number: $number + i, version: $version, value: $values[i]})
