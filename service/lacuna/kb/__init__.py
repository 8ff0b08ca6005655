"""Terms, the Neo4j store, its write protocol and the snapshot."""
