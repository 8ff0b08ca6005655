import re
from pathlib import Path

from lacuna.cli import lacuna
from lacuna.settings import Settings

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def test_the_settings_page_lists_exactly_the_settings():
    listed = re.findall(r"^\| `LACUNA_(\w+)`", (ROOT / "docs/settings.md").read_text("utf-8"), re.MULTILINE)
    assert sorted(listed) == sorted(name.upper() for name in Settings.model_fields)


def test_every_command_is_shown():
    text = "".join(page.read_text("utf-8") for page in PAGES)
    assert [name for name in lacuna.list_commands(None) if f"lacuna {name}" not in text] == []


def test_links_lead_somewhere_and_the_readme_leads_to_every_page():
    def links(page):
        return {
            (page.parent / link).resolve()
            for link in re.findall(r"\]\((?!http)([^)#]+)", page.read_text("utf-8"))
        }

    assert [link for page in PAGES for link in links(page) if not link.exists()] == []
    assert {page.resolve() for page in PAGES[1:]} <= links(PAGES[0])
