"""Parse XML that a user gives, and refuse early what is too large, unsafe or of another kind."""

from collections.abc import Container
from pathlib import Path
from xml.etree import ElementTree
from xml.etree.ElementTree import Element
from xml.parsers import expat

from smlentf.core.errors import SmlentfError
from smlentf.core.limits import check_size


def _root_name(path: Path) -> str:
    """Read up to the root, and refuse entities: they could expand forever or name other files."""

    def doctype(name: str, outside: str | None, public: str | None, has_own: int) -> None:
        if has_own or (outside and name != "plist"):  # A plist's is never fetched.
            raise SmlentfError(
                f"{path}: declares XML entities or outside references, which no player writes; "
                "export it again."
            )

    started: list[str] = []
    parser = expat.ParserCreate()
    parser.StartDoctypeDeclHandler = doctype
    parser.StartElementHandler = lambda name, _: started.append(name)
    with path.open("rb") as file:
        while not started:
            parser.Parse(part := file.read(2**16), not part)
    return started[0]


def read_xml(path: Path, roots: Container[str], limit: int, otherwise: str) -> Element:
    """Return the root element. `otherwise` is the error if its name is not among `roots`."""
    check_size(path, path.stat().st_size, limit)
    try:
        if _root_name(path) not in roots:
            raise SmlentfError(f"{path}: {otherwise}.")
        return ElementTree.parse(path).getroot()
    except (expat.ExpatError, ElementTree.ParseError, LookupError, ValueError) as error:
        raise SmlentfError(f"{path}: is not valid XML ({error}); export it again.") from None
