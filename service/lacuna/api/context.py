"""How a route finds the KB that its application serves."""

from flask import Flask, current_app

from lacuna.knowledge_base import KnowledgeBase


def attach_kb(app: Flask, kb: KnowledgeBase) -> None:
    app.extensions["lacuna"] = kb
    # Each request's reads of what users have stored then share one round trip to Neo4j.
    app.wsgi_app = kb.store.database.one_request()(app.wsgi_app)  # type: ignore[method-assign]


def current_kb() -> KnowledgeBase:
    kb: KnowledgeBase = current_app.extensions["lacuna"]
    return kb
