"""The KB as an rdflib store: `rdflib.Graph(store="lacuna")`."""

from lacuna.rdflib_store.store import LacunaStore

__all__ = ["LacunaStore"]
