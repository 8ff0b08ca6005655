"""The literals for the values of Neo4j properties."""

import math
import re
from base64 import b64encode

from neo4j.spatial import Point
from neo4j.time import Date, DateTime, Duration, Time

from lacuna.kb.terms import XSD, literal

_WKT = "http://www.opengis.net/ont/geosparql#wktLiteral"
_WGS84 = 4326


def literal_for_value(value: object) -> str | None:
    """The literal for one value that is not a list, or None if no datatype fits it."""
    match value:
        case str():
            return literal(value)
        case bool():
            return literal(str(value).lower(), f"{XSD}boolean")
        case int():
            return literal(str(value), f"{XSD}integer")
        case float():
            return literal("NaN" if math.isnan(value) else repr(value).replace("inf", "INF"), f"{XSD}double")
        case bytes() | bytearray():
            return literal(b64encode(value).decode(), f"{XSD}base64Binary")
        case Date() | DateTime() | Time():
            datatype = {Date: "date", DateTime: "dateTime", Time: "time"}[type(value)]
            return literal(re.sub(r"(\.\d*[1-9])0*|\.0+", r"\1", value.iso_format()), XSD + datatype)
        case Duration():
            return _duration(value)
        case Point():
            return _point(value)
    return None


def _duration(value: Duration) -> str:
    if min(value) >= 0:
        return literal(value.iso_format(), f"{XSD}duration")
    if max(value) <= 0:
        return literal(f"-{(-value).iso_format()}", f"{XSD}duration")
    return literal(value.iso_format())  # XML Schema has no duration with mixed signs.


def _point(value: Point) -> str:
    text = f"POINT{' Z ' if len(value) == 3 else ''}({' '.join(map(repr, value))})"
    # Without a system, GeoSPARQL takes longitude and latitude, in the order that Neo4j has them.
    system = "" if value.srid == _WGS84 else f"<urn:neo4j:srid:{value.srid}> "
    return literal(system + text, _WKT)
