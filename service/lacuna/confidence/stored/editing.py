"""Adding and removing rules."""

from lacuna.confidence.scoring import RULE_FILE
from lacuna.confidence.stored.models import AddRequest, RemoveRequest, RulesAdded, RulesRemoved
from lacuna.errors import NotFoundError
from lacuna.kb.store import Store
from lacuna.rules.reading import read_rules
from lacuna.rules.stored import StoredRule, change_rules, stored_rules
from lacuna.rules.stored_ids import rule_id


def add_rules(store: Store, request: AddRequest) -> RulesAdded:
    """Store all of the rules or, if one is at fault, none. They are counted when they are first shown."""
    read = read_rules(store, store.catalog(), request.rules, request.rule_file, RULE_FILE)
    rules = [
        StoredRule.of(rule, "added" if number < len(request.rules) else "imported")
        for number, rule in enumerate(read.rules)
    ]
    return RulesAdded(
        ids=[each.id for each in rules],
        added=change_rules(store, rules).added,
        skipped_empty=read.skipped_empty,
        warnings=read.warnings,
    )


def remove_rules(store: Store, request: RemoveRequest) -> RulesRemoved:
    """Remove all of the rules or, if one is not stored, none."""
    stored = stored_rules(store)
    ids = {stored.require(id).id for id in request.ids}
    for number, rule in enumerate(read_rules(store, store.catalog(), request.rules).rules):
        if (id := rule_id(rule)) not in stored.by_id:
            raise NotFoundError("This rule is not stored.", field=f"rules.{number}")
        ids.add(id)
    changes = change_rules(
        store, drop=lambda each: request.all or each.origin == request.origin or each.id in ids
    )
    return RulesRemoved(removed=changes.removed)
