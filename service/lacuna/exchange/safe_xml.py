"""An XML parser that opens nothing and cannot be made to expand without bound."""

import re
from xml.parsers import expat

from lacuna.errors import InputError

_ENTITY_REFERENCE = re.compile(r"&(?!(?:amp|lt|gt|quot|apos);)[^#;]+;")


def xml_parser() -> expat.XMLParserType:
    """A parser that allows simple entities only. It gives names as `namespace local prefix`."""
    parser = expat.ParserCreate(namespace_separator=" ")
    parser.namespace_prefixes = True
    parser.buffer_text = True
    parser.EntityDeclHandler = _check_entity
    parser.NotStandaloneHandler = _refuse_outside_declarations
    return parser


def feed(parser: expat.XMLParserType, block: bytes) -> None:
    """Parse the next block; an empty one ends the document. Any `InputError` gets its position."""
    try:
        parser.Parse(block, not block)
    except InputError as error:
        error.line = parser.CurrentLineNumber
        raise
    except expat.ExpatError as error:
        fault = expat.ErrorString(error.code) if block else "the file ends too soon"
        reason = f"The XML is not well-formed: {fault.replace('not well-formed', 'bad character')}."
        raise InputError(reason, line=error.lineno, column=error.offset + 1) from None
    except (LookupError, ValueError) as error:
        raise InputError(f"The encoding cannot be read: {error}. Save the file as UTF-8.", line=1) from None


def is_xml_name(text: str) -> bool:
    """Whether this is an NCName, as element names and `rdf:ID` must be."""
    if not re.fullmatch(r"[A-Za-z_\x80-\uffff][A-Za-z0-9_.\x80-\uffff-]*", text):
        return False
    try:
        return text.isascii() or bool(expat.ParserCreate().Parse(f"<{text}/>", True))
    except expat.ExpatError:
        return False


def _check_entity(name: str, is_parameter: bool, value: str | None, *_: str | None) -> None:
    if value is None:
        raise InputError(f"The entity {name} names another file, which is never opened. Write its text out.")
    if is_parameter or _ENTITY_REFERENCE.search(value):
        raise InputError(f"The entity {name} is nested, and only simple ones are expanded. Write it out.")


def _refuse_outside_declarations() -> int:
    # Expat would skip every entity that it has not seen declared.
    raise InputError("The DOCTYPE refers to outside declarations, which are never opened. Remove that part.")
