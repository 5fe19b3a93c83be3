"""Parse XML that a user gives, and refuse what is too large, unsafe or of another kind."""

import io
import json
import re
from collections.abc import Container
from pathlib import Path
from xml.etree import ElementTree
from xml.etree.ElementTree import Element

from defusedxml import DefusedXmlException
from defusedxml.ElementTree import iterparse

from smlentf.core.errors import SmlentfError
from smlentf.core.limits import check_size

_DECLARED = re.compile(rb"<\?xml[^>]*encoding=[\"']([\w.-]+)")
_FORBIDDEN = re.compile("[\0-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")
_REFERENCES = re.compile(r"(?:&#(?:x0*[0-9a-fA-F]{1,4}|0*[0-9]{1,5});)+")


def allowed(text: str, instead: str = "") -> str:
    """Return a text without the characters that XML forbids, such as control codes."""
    return _FORBIDDEN.sub(instead, text)


def _mended(references: re.Match[str]) -> str:
    """Join the halves in which players write an emoji, and drop what is still forbidden."""
    numbers = re.findall("#(x?)(\\w+);", references[0])
    text = "".join(chr(int(digits, 16 if is_hex else 10)) for is_hex, digits in numbers)
    joined = text.encode("utf-16-le", "surrogatepass").decode("utf-16-le", "ignore")
    return "".join(f"&#{ord(letter)};" for letter in allowed(joined))


def read_xml(path: Path, roots: Container[str], limit: int, otherwise: str) -> Element:
    """Return the root element. `otherwise` is the error if its name is not among `roots`."""
    check_size(path, path.stat().st_size, limit)
    content = path.read_bytes()
    try:
        declared = _DECLARED.match(content)
        encoding = declared[1].decode() if declared else json.detect_encoding(content)
        text = _REFERENCES.sub(_mended, allowed(content.decode(encoding, "ignore")))
        # Entities can be declared only before the root, so the quick parser is safe after it.
        _, root = next(iterparse(io.StringIO(text), ["start"]))
        if root.tag.rpartition("}")[2] not in roots:
            raise SmlentfError(f"{path}: {otherwise}.")
        return ElementTree.fromstring(text)
    except DefusedXmlException:
        raise SmlentfError(
            f"{path}: declares XML entities, which no player writes; export it again."
        ) from None
    except (SyntaxError, LookupError, ValueError) as error:
        raise SmlentfError(f"{path}: is not valid XML ({error}); export it again.") from None
