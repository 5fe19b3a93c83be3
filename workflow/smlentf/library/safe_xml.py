"""Parse XML that a user gives, and refuse what is too large, unsafe or of another kind."""

import io
import re
from collections.abc import Container
from pathlib import Path
from xml.etree import ElementTree
from xml.etree.ElementTree import Element

from defusedxml import DefusedXmlException
from defusedxml.ElementTree import iterparse

from smlentf.core.errors import SmlentfError
from smlentf.core.limits import check_size

# XML forbids control codes and the halves of an emoji, but players write them all the same.
_CONTROL_CODES = bytes(set(range(32)).difference(b"\t\n\r"))
_REFERENCE = re.compile(rb"&#(?:x([0-9a-fA-F]{1,4})|([0-9]{1,5}));")


def _if_allowed(reference: re.Match[bytes]) -> bytes:
    code = int(reference[1], 16) if reference[1] else int(reference[2])
    is_control = code < 32 and code in _CONTROL_CODES
    return (
        b"" if is_control or 0xD800 <= code < 0xE000 or code in (0xFFFE, 0xFFFF) else reference[0]
    )


def read_xml(path: Path, roots: Container[str], limit: int, otherwise: str) -> Element:
    """Return the root element. `otherwise` is the error if its name is not among `roots`."""
    check_size(path, path.stat().st_size, limit)
    content = path.read_bytes()
    if b"\0" not in content[:4]:  # In UTF-16, those bytes are parts of letters.
        content = _REFERENCE.sub(_if_allowed, content.translate(None, _CONTROL_CODES))
    try:
        # Entities can be declared only before the root, so the quick parser is safe after it.
        _, root = next(iterparse(io.BytesIO(content), ["start"]))
        if root.tag.rpartition("}")[2] not in roots:
            raise SmlentfError(f"{path}: {otherwise}.")
        return ElementTree.fromstring(content)
    except DefusedXmlException:
        raise SmlentfError(
            f"{path}: declares XML entities, which no player writes; export it again."
        ) from None
    except (SyntaxError, LookupError, ValueError) as error:
        raise SmlentfError(f"{path}: is not valid XML ({error}); export it again.") from None
