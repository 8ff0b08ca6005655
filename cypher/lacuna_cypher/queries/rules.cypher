// name: similar_names
MATCH (node:Resource)
WITH node.uri AS term, toLower(node.uri) AS folded
WHERE folded CONTAINS $start OR folded ENDS WITH $end
RETURN term
ORDER BY folded ENDS WITH $name DESC, size(term)
LIMIT 2000
