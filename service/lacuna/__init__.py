"""Lacuna finds the gaps in a knowledge base and helps people fill them."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from lacuna.knowledge_base import KnowledgeBase

__all__ = ["KnowledgeBase"]


def __getattr__(name: str) -> object:
    # The command line imports this package too, and must start without the database driver.
    if name == "KnowledgeBase":
        from lacuna.knowledge_base import KnowledgeBase

        return KnowledgeBase
    raise AttributeError(name)
