"""XML into elements, with nothing fetched or expanded."""

import re
from functools import lru_cache
from typing import Any

from unieval.core.errors import InputError
from unieval.readers.io.files import Files


def parse_xml(files: Files, name: str) -> Any:
    from lxml import etree

    data = files.read(name).lstrip()
    # A file saved again as UTF-16 keeps its old declaration, and its byte-order mark is the one to trust.
    encoding = "UTF-16" if re.match(rb"\xff\xfe|\xfe\xff", data) else None
    parser = etree.XMLParser(resolve_entities=False, no_network=True, remove_comments=True, encoding=encoding)
    try:
        root = etree.fromstring(data, parser)
    except etree.XMLSyntaxError as error:
        raise InputError(
            f"{files.title(name)}, line {error.lineno}: this is not valid XML, or it is cut "
            f"off ({error.msg}). "
            "Export it again."
        ) from error
    if root.getroottree().docinfo.doctype:
        raise InputError(
            f"{files.title(name)} has a DOCTYPE, which is not supported. Remove that declaration."
        )
    return root


def number(text: str | None, what: str, element: Any, title: str) -> float:
    try:
        return float((text or "").replace(",", "."))
    except ValueError:
        problem = "missing" if not text else f'"{text[:40]}", which is not a number'
        raise InputError(f"{title}, line {element.sourceline}: {what} is {problem}. Correct it.") from None


@lru_cache(2**10)  # nearly all are "0" or "1"
def attribute_value(text: str | None) -> Any:
    text = (text or "").strip()
    if re.fullmatch(r"-?(0|[1-9]\d{0,15})(\.\d+)?", text):
        return float(text) if "." in text else int(text)
    return {"true": True, "false": False}.get(text.lower(), text or None)
