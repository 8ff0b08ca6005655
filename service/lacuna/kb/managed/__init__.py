"""The Neo4j server that Lacuna runs for a workspace when no outside server is named."""

from lacuna.kb.managed.server import Endpoint, ManagedServer, ServerStatus

__all__ = ["Endpoint", "ManagedServer", "ServerStatus"]
