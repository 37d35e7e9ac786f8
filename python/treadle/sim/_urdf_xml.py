"""A URDF file as XML, and the values in it. Every message says where in the file it applies."""

import re
from pathlib import Path
from typing import Any

from lxml import etree

from treadle.sim._poses import Numbers

MOST_BYTES = 16 * 2**20

_LARGEST = 3.4e38  # of a float32
_NUMBER = re.compile(r"[-+]?(?:(?:\d++\.?\d*+|\.\d++)(?:e[-+]?\d++)?|inf|infinity)", re.I | re.A)
# ROS allows what XML forbids: blank lines and comments before the declaration, and version "0.0".
_LOOSE_DECLARATION = re.compile(
    rb"""\A(\xef\xbb\xbf)?((?>\s+|<!--.*?-->)*+)<\?xml\s+version=["'][\d.]+["']([^>]*>)""", re.S
)
_XACRO_VALUE = re.compile(r"\$[{(]")
_XACRO_ADVICE = "is unexpanded xacro; run `xacro` on the file first"


class Node:
    """An element that the reader uses. Those that it never asks for may hold anything."""

    def __init__(self, element: Any, path: Path, notes: list[str], parent: "Node | None") -> None:
        self.element, self.path, self.notes = element, path, notes
        self.tag: str = _local_name(element)
        name = element.get("name")
        self.title: str = f"<{self.tag}>" if name is None else f'<{self.tag} name="{_short(name)}">'
        if parent is not None and parent.tag != "robot":
            self.title += f" in {parent.title}"
        for key, text in element.items():
            if _XACRO_VALUE.search(text):
                raise self.error(f'{key}="{_short(text)}" {_XACRO_ADVICE}')
        self._children: dict[str, list[Any]] = {}
        for child in element.iterchildren(etree.Element):
            if _is_xacro(child):
                where = f"{path}, line {child.sourceline}: <{_written_name(child)}> in {self.title}"
                raise ValueError(f"{where} {_XACRO_ADVICE}")
            tag = _local_name(child) if child.prefix == element.prefix else _written_name(child)
            self._children.setdefault(tag, []).append(child)

    def _located(self, message: str) -> str:
        return f"{self.path}, line {self.element.sourceline}: {self.title}: {message}"

    def error(self, message: str) -> ValueError:
        return ValueError(self._located(message))

    def warn(self, message: str) -> None:
        self.notes.append(self._located(message))

    @property
    def child_tags(self) -> list[str]:
        return list(self._children)

    def children(self, tag: str) -> list["Node"]:
        return [Node(child, self.path, self.notes, self) for child in self._children.get(tag, ())]

    def optional(self, tag: str) -> "Node | None":
        found = self.children(tag)
        if len(found) > 1:
            found[1].warn("only the first of these is used")
        return found[0] if found else None

    def required(self, tag: str) -> "Node":
        if (child := self.optional(tag)) is None:
            raise self.error(f"<{tag}> is missing")
        return child

    def has(self, key: str) -> bool:
        return key in self.element.attrib

    def text(self, key: str) -> str:
        if not (text := self.element.get(key, "").strip()):
            raise self.error(f"the attribute {key} is missing or empty")
        return str(text)

    def numbers(
        self,
        key: str,
        count: int,
        default: Numbers | None = None,
        *,
        signed: bool = True,
        bounded: bool = True,
    ) -> Numbers:
        if default is not None and not self.has(key):
            return default
        text = self.text(key)
        words = text.split(maxsplit=count)
        if len(words) != count or not all(map(_NUMBER.fullmatch, words)):
            need = "be a number" if count == 1 else f"be {count} numbers with spaces between them"
            need += ", with no comma (the decimal mark is a point)" * ("," in text)
        elif bounded and max(abs(float(word)) for word in words) > _LARGEST:
            need = "be finite in single precision"
        elif not signed and min(map(float, words)) < 0:
            need = "not be negative"
        else:
            return tuple(map(float, words))
        raise self.error(f'{key} must {need}, got "{_short(text)}"')

    def number(self, key: str, default: float | None = None, **checks: bool) -> float:
        return self.numbers(key, 1, None if default is None else (default,), **checks)[0]


def read_document(path: Path, notes: list[str]) -> Node:
    """The <robot> element. Warnings about it and its parts are appended to `notes`."""
    with path.open("rb") as file:
        content = file.read(MOST_BYTES + 1)
    if len(content) > MOST_BYTES:
        raise ValueError(f"{path}: a URDF file may have at most {MOST_BYTES >> 20} MiB")
    # Recovery is only for prefixes that nobody declared, which are common in tags for simulators.
    parser = etree.XMLParser(recover=True, resolve_entities="internal", no_network=True)
    content = _LOOSE_DECLARATION.sub(rb'\1<?xml version="1.0"\3\2', content)
    try:
        root = etree.fromstring(content, parser)
    except etree.XMLSyntaxError as error:
        raise ValueError(f"{path}: not valid XML: {error.msg}") from None
    for fault in parser.error_log.filter_from_errors():
        if fault.domain != etree.ErrorDomains.NAMESPACE:
            # libxml2 advises an option that users cannot set.
            reason = re.sub(r",? (use|try) XML_PARSE_HUGE.*", "", fault.message.strip())
            if fault.type == etree.ErrorTypes.ERR_INVALID_ENCODING:
                reason += "; save the file as UTF-8, or name its encoding in <?xml ... ?>"
            raise ValueError(f"{path}, line {fault.line}: not valid XML: {reason}")
    if _local_name(root) != "robot":
        raise ValueError(
            f"{path}: the outermost element must be <robot>, got <{_local_name(root)}>"
        )
    return Node(root, path, notes, None)


def _short(text: str) -> str:
    return text if len(text) <= 80 else f"{text[:77]}..."


def _local_name(element: Any) -> str:
    return str(element.tag).rpartition("}")[2]


def _written_name(element: Any) -> str:
    return f"{element.prefix}:" * bool(element.prefix) + _local_name(element)


def _is_xacro(element: Any) -> bool:
    name = _written_name(element)
    is_renamed = element.prefix and "xacro}" in element.tag
    # Old xacro had no prefix.
    return bool(name.startswith("xacro:") or is_renamed or name in ("include", "macro"))
