"""Load an RDF dump through rdflib, and ask the KB for its commonest predicates.

python examples/import_dump.py FILE
"""

import sys

import rdflib

graph = rdflib.Graph(store="lacuna")  # The workspace is LACUNA_HOME, or ./lacuna-data.
graph.parse(sys.argv[1])
print(f"The KB holds {len(graph)} facts.")

commonest = "SELECT ?p (COUNT(*) AS ?n) { ?s ?p ?o } GROUP BY ?p ORDER BY DESC(?n) ?p LIMIT 10"
for predicate, count in graph.query(commonest):
    print(count, predicate.n3(graph.namespace_manager))
graph.close()
