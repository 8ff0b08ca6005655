"""Copy facts from a SPARQL endpoint into the KB: all of them, or those of some predicates.

python examples/import_endpoint.py URL [PREDICATE...]
"""

import sys

from lacuna import KnowledgeBase

url, *predicates = sys.argv[1:]
with KnowledgeBase() as kb:  # The workspace is LACUNA_HOME, or ./lacuna-data.
    reply = kb.import_sparql(url, predicates=predicates)
    print(f"Read {reply.read} facts, of which {reply.added} are new.", *reply.warnings, sep="\n")
