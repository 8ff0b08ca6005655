"""The formats that hold rules in the printed form, and so can express them all."""

import json
from collections.abc import Sequence
from typing import IO

from lacuna.exchange.tables import write_rows
from lacuna.kb.catalog import Catalog
from lacuna.rules.printing import print_rule
from lacuna.rules.writing.counted import CountedRule, WrittenRules
from lacuna.rules.writing.spelling import write_lines
from lacuna_cypher import Rule

_MEASURES = (
    "confidence",
    "support",
    "predictions",
    "head_coverage",
    "cwa",
    "pca",
    "pca_body_size",
    "pca_side",
)


def write_text(results: Sequence[CountedRule], stream: IO[bytes], catalog: Catalog) -> WrittenRules:
    write_printed([result.rule for result in results], stream, catalog)
    return WrittenRules(len(results), 0, [])


def write_printed(rules: Sequence[Rule], stream: IO[bytes], catalog: Catalog) -> None:
    write_lines((print_rule(rule, catalog.prefixes) for rule in rules), stream)


def write_json(results: Sequence[CountedRule], stream: IO[bytes], catalog: Catalog) -> WrittenRules:
    document = {"revision": catalog.revision, "results": [_record(result, catalog) for result in results]}
    write_lines([json.dumps(document, ensure_ascii=False, allow_nan=False, indent=2)], stream)
    return WrittenRules(len(results), 0, [])


def write_csv(results: Sequence[CountedRule], stream: IO[bytes], catalog: Catalog) -> WrittenRules:
    details = (name for result in results for name in result.details)
    header = list(dict.fromkeys(["rule", "head", *_MEASURES, *details]))
    records = (_record(result, catalog) for result in results)
    write_rows(header, (list(map(record.get, header)) for record in records), stream, "csv")
    return WrittenRules(len(results), 0, [])


def _record(result: CountedRule, catalog: Catalog) -> dict[str, object]:
    return {
        "rule": print_rule(result.rule, catalog.prefixes),
        "head": result.rule.head.predicate,
        **{name: getattr(result, name) for name in _MEASURES},
        **result.details,
    }
