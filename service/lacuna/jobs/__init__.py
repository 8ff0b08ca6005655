"""The one runner of long work, whose state is kept in Neo4j."""
