"""How a route finds the KB that its application serves."""

from flask import Flask, current_app

from lacuna.knowledge_base import KnowledgeBase


def attach_kb(app: Flask, kb: KnowledgeBase) -> None:
    app.extensions["lacuna"] = kb


def current_kb() -> KnowledgeBase:
    kb: KnowledgeBase = current_app.extensions["lacuna"]
    return kb
