from lacuna.api.warming import read_ahead

FACTS = [
    *((f"p{n}", "rdf:type", "Person") for n in range(12)),
    *((f"p{n}", "worksIn", f"town{n % 2}") for n in range(12)),
    *((f"p{n}", "livesIn", f"town{n % 2}") for n in range(10)),
]


def test_reading_ahead_counts_the_rules_and_loads_models_but_fits_none(kb):
    stages = set()

    def read():
        read_ahead(kb, lambda stage, *_: stages.add(stage))
        return kb.interviews.model().state, kb.predictions.model().state

    assert read() == ("none", "none")
    kb.change(add=FACTS)
    kb.rules.add("livesIn(?a, ?b) :- worksIn(?a, ?b)")
    assert read() == ("none", "none")
    assert "Weighing predicates" in stages

    kb.interviews.fit()
    kb.predictions.fit()
    assert read() == ("ready", "ready")
    assert "Preparing questions" in stages
    assert kb.jobs.list().jobs == []
