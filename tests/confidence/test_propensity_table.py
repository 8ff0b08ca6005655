import io

import openpyxl
import pytest

from lacuna.confidence.models import ConfidenceRequest
from lacuna.confidence.propensity_table import read_propensity_table
from lacuna.errors import InputError
from lacuna.exchange.reading import Document, Reading
from lacuna.exchange.tables import TableOptions
from lacuna.settings import Settings


def read(content, default=0.2, **options):
    data = content.encode() if isinstance(content, str) else content
    document = Document("chances", None, lambda: io.BytesIO(data))
    setting = read_propensity_table(
        document, Reading(Settings.load()), TableOptions.parse(options), {"bornIn"}.__contains__, default
    )
    return ConfidenceRequest.parse({"rules": ["r"], "propensity": setting}).propensity


@pytest.mark.parametrize(
    "content",
    [
        "007\t0.07\nb\t1\n",
        "subject,chance\n007,.07\nb,1.0\n",
        "007;0,07\nb;1,0\n",
        'Propensity,Entity\n"0,07",007\n1,b\n',
        "007,7%\nb,100\xa0%\n",
        "subject;chance (%)\n007;7\nb;100\n",
        "007,0.07\nb,1\nTotal,1.07\n",
        "007,7E-02\nb,1\n007,0.07\n",
    ],
)
def test_chances_of_subjects(content):
    assert read(content).subjects == {"007": 0.07, "b": 1}


def test_workbook():
    book = openpyxl.Workbook()
    for row in [["Chances"], [], ["subject", "chance"], [7, 0.3]]:
        book.active.append(row)
    book.active["B4"].number_format = "0%"
    book.save(stream := io.BytesIO())
    assert read(stream.getvalue()).subjects == {"7": 0.3}


def test_chances_of_facts_subjects_and_the_rest():
    table = read("subject,object,chance\na,x,0.5\na,,0.4\n*,,0.1\n", default=None)
    assert (table.facts, table.subjects, table.default) == ([("a", "x", 0.5)], {"a": 0.4}, 0.1)


@pytest.mark.parametrize("content", ["predicate,chance\nbornIn,0.3\n", "bornIn\t30%\n"])
def test_chances_of_predicates(content):
    table = read(content, default=None)
    assert (table.kind, table.values, table.default) == ("per_predicate", {"bornIn": 0.3}, None)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("a,30\n", "write 30%"),
        ("a,0\n", r"in \(0, 1\]"),
        ("a,0.5\nb,NaN\n", "line 2: NaN is not a chance"),
        ("a,0.5\na,0.6\n", "listed twice"),
        ("a,0,1\n", "may be one number"),
        ("subject,chance\na,0,1\n", "Expected 2 cells"),
        ("subject,chance %\na,0.3\n", "says percent"),
        ("bornIn,0.5\na,0.5\n", "--columns"),
        ("subject,predicate,chance\na,p,0.5\n", "not by both"),
        ("subject,chance\n", "lists no"),
        ("a,0.5\n", "--propensity-default"),
    ],
)
def test_refusals(content, message):
    with pytest.raises(InputError, match=message):
        read(content, default=None)
