from click.testing import CliRunner

from lacuna.cli import lacuna


def test_only_facts_can_be_wide():
    helps = [CliRunner().invoke(lacuna, [name, "--help"]).output for name in ("import", "confidence")]
    assert [("--wide" in text, "--sheet" in text) for text in helps] == [(True, True), (False, True)]
