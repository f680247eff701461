"""Further files, joined on id, seen as more columns of the first."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import pyarrow as pa
import pyarrow.compute as pc

from pfof_engine.errors import InputError
from pfof_engine.reading.roles import ID, assign
from pfof_engine.reading.source import Column, Source
from pfof_engine.reading.values import labels


def locate(wanted: pa.Array, among: pa.Array) -> pa.Array:
    """Return the first place of each id among others, or null. Blank ids match nothing."""
    if wanted.type != among.type:
        wanted, among = wanted.cast(pa.string()), among.cast(pa.string())
    return pc.index_in(wanted, among, skip_nulls=True)


def joined(main: Source, other: Source, columns: Mapping[str, str]) -> Source:
    """Return the rows of `main`, with blanks where `other` lacks their id."""
    given = {"id": columns["id"]} if "id" in columns else {}
    key = assign(main, [ID._replace(required=True)], given)["id"]
    other_key = other.find(key) or assign(other, [ID], {}).get("id")
    if other_key is None:
        raise InputError(f"--join: {other.name} has no column {key} to join on.")
    ids = labels(other.load([other_key])[0])
    if repeats := len(ids) - ids.null_count - pc.count_distinct(ids).as_py():
        raise InputError(f"--join: {other.name} has {repeats:,} duplicate ids in {other_key}.")
    rows = locate(labels(main.load([key])[0]), ids)
    if rows.null_count == len(rows):
        raise InputError(f"--join: no id of {other.name} is in {main.name}.")

    renamed = {}
    for name in other.names:
        if name != other_key:
            renamed[f"{other.name}:{name}" if name in main.names else name] = name
    notes = [f"Joined {other.name} on {key}: {rows.null_count:,} rows found no partner."]
    notes += [f"Its column {old} is called {new}." for new, old in renamed.items() if new != old]

    def load(names: Sequence[str]) -> list[Column]:
        own = [name for name in names if name not in renamed]
        added = [name for name in names if name in renamed]
        found = dict(zip(own, main.load(own) if own else [], strict=True))
        theirs = other.load([renamed[name] for name in added]) if added else []
        for name, column in zip(added, theirs, strict=True):
            found[name] = column._replace(cells=column.cells.take(rows))
        return [found[name] for name in names]

    all_notes = *main.notes, *other.notes, " ".join(notes)
    return replace(main, names=[*main.names, *renamed], load=load, notes=all_notes)
