"""Keep what the page must remember after a restart, in small files of the data folder."""

import json
from contextlib import suppress
from pathlib import Path
from typing import Generic, TypeVar

import msgspec

from smlentf.core.cache import data_folder
from smlentf.core.files import digest, identity, write_text
from smlentf.core.platforms import real_path

Value = TypeVar("Value", bound=msgspec.Struct)


class Kept(Generic[Value]):
    """Holds one value that belongs to some files, such as a library's sources."""

    def __init__(self, name: str, kind: type[Value], *owners: Path) -> None:
        self._kind, self._value = kind, kind()
        self._file = data_folder() / f"page/{name}-{digest(sorted(map(real_path, owners)))}.json"
        self._read: object = None

    def get(self) -> Value:
        """Return the value as its file has it now, since a second page may have changed it."""
        if (now := identity(self._file)) != self._read:
            self._value, self._read = self._kind(), now
            with suppress(OSError, ValueError, msgspec.ValidationError):
                self._value = msgspec.convert(json.loads(self._file.read_bytes()), self._kind)
        return self._value

    def change(self, **fields: object) -> None:
        """Give some of the value's fields new values, and save it."""
        value = msgspec.structs.replace(self.get(), **fields)
        if value != self._value:
            write_text(self._file, json.dumps(msgspec.to_builtins(value)))
            self._value, self._read = value, identity(self._file)
