"""The text of an `rdf:parseType="Literal"` element: its content as exclusive canonical XML."""

from xml.sax.saxutils import escape

_IN_ATTRIBUTES = {'"': "&quot;", "\t": "&#x9;", "\n": "&#xA;", "\r": "&#xD;"}


class XmlLiteral:
    """Takes expat's events for the content of one element."""

    def __init__(self) -> None:
        self.parts: list[str] = []
        self.open_elements: list[tuple[str, dict[str, str]]] = []
        """The tag of each, and the namespaces that are declared in the text at that point."""

    def start(self, name: str, attributes: dict[str, str]) -> None:
        declared = self.open_elements[-1][1] if self.open_elements else {"": ""}
        namespace, _, prefix, tag = _parts(name)
        named = sorted((*_parts(key), value) for key, value in attributes.items())
        used = {prefix: namespace} | {p: space for space, _, p, _, _ in named if p}
        new = {p: space for p, space in sorted(used.items()) if p != "xml" and declared.get(p) != space}
        pairs = [(f"xmlns:{p}".rstrip(":"), space) for p, space in new.items()] + [a[3:] for a in named]
        written = "".join(f' {key}="{_escape_attribute(value)}"' for key, value in pairs)
        self.parts.append(f"<{tag}{written}>")
        self.open_elements.append((tag, declared | new if new else declared))

    def end(self) -> None:
        self.parts.append(f"</{self.open_elements.pop()[0]}>")

    def text(self, text: str) -> None:
        self.parts.append(escape_text(text))

    def comment(self, text: str) -> None:
        self.parts.append(f"<!--{text}-->")

    def instruction(self, target: str, data: str) -> None:
        self.parts.append(f"<?{target} {data}?>" if data else f"<?{target}?>")


def escape_text(text: str) -> str:
    """Element content that a parser reads back unchanged."""
    return escape(text, {"\r": "&#xD;"})


def _escape_attribute(value: str) -> str:
    return escape(value, _IN_ATTRIBUTES).replace("&gt;", ">")


def _parts(name: str) -> tuple[str, str, str, str]:
    """The namespace, the local name, the prefix and the name as written."""
    namespace, local, prefix = [*name.split(" "), ""][:3] if " " in name else ("", name, "")
    return namespace, local, prefix, f"{prefix}:{local}" if prefix else local
