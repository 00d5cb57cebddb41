"""Delta, Iceberg and Hudi tables are refused: their folders keep deleted and replaced rows beside the live ones."""

from collections.abc import Sequence
from contextlib import suppress

from softcount.corpus.files import File
from softcount.errors import InputError
from softcount.store.place import Place

EXPORTS = {  # by kind of table, how its own library gives the live rows
    "Delta": "deltalake.DeltaTable(path).to_pyarrow_table()",
    "Iceberg": "PyIceberg's table.scan().to_arrow()",
    "Hudi": 'spark.read.format("hudi").load(path)',
}


def refuse_managed_tables(files: Sequence[File]) -> None:
    """Refuse such a table, whether the user named its folder, a folder above or within it, or its files."""
    folders = {_above_partitions(file.place.parent) for file in files if file.format == "parquet" and not file.member}
    for folder in sorted(folders, key=str):
        if not folder.on_the_web and (kind := _kind(folder)):
            raise InputError(
                f"{folder} holds the files of {'an' if kind == 'Iceberg' else 'a'} {kind} table, deleted and replaced "
                f"ones among them. Write its live rows to Parquet, say from {EXPORTS[kind]}, and name that."
            )


def _above_partitions(folder: Place) -> Place:
    while "=" in folder.name:
        folder = folder.parent
    return folder


def _kind(folder: Place) -> str | None:
    with suppress(OSError):  # A user may be allowed to read the files, but not the folders around them.
        # With column mapping, Delta puts its files one level down, in folders with names of two random letters.
        if (folder / "_delta_log").exists() or (len(folder.name) == 2 and (folder.parent / "_delta_log").exists()):
            return "Delta"
        if (folder / ".hoodie").exists() or (folder / ".hoodie_partition_metadata").exists():
            return "Hudi"
        if (data := folder.location.rfind("/data/")) >= 0 or folder.name == "data":
            table = folder.parent if folder.name == "data" else folder.relocated(folder.location[:data])
            if any(".metadata.json" in name for name in (table / "metadata").names()):
                return "Iceberg"
    return None
