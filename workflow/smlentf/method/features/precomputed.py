"""Stand for features that were computed elsewhere, which the library reads."""

from typing import Annotated

from smlentf.core.settings import Setting
from smlentf.method.parts import FeatureTable


class Precomputed(FeatureTable, frozen=True):
    name, label = "precomputed", "precomputed embeddings"

    precomputed: Annotated[
        str | dict[str, str] | None,
        Setting(
            "Embeddings that you computed elsewhere, as a table, an .npz file or a folder of .npy "
            "files. Several have names: {musicnn: a.csv, clap: b.npz}.",
            path=True,
        ),
    ] = None

    def file(self) -> str | None:
        return table_files(self.precomputed).get(self.name)

    def lacks(self) -> str | None:
        if self.file():
            return None
        if self.name != Precomputed.name:
            return f"a table of embeddings: set precomputed={self.name}=FILE"
        if named := ", ".join(table_files(self.precomputed)):
            return f"a table with no name; the named ones are systems of their own: {named}"
        return "a table of embeddings: set precomputed=FILE"


def table_files(precomputed: str | dict[str, str] | None) -> dict[str, str]:
    """Return the setting `precomputed` as a mapping from each table's name to its file."""
    return {Precomputed.name: precomputed} if isinstance(precomputed, str) else precomputed or {}
