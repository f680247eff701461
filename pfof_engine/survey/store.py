"""The scratch folder through which tasks pass data. A file appears whole, or not at all."""

import pickle
import uuid
import zipfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Any, Literal

import numpy as np
from numpy.typing import ArrayLike, NDArray

from pfof_engine.arrays import Bools, Ints
from pfof_engine.buckets import gather

Rows = dict[str, NDArray[Any]]
"""Columns of equal length."""


def take(rows: Rows, which: Ints | Bools) -> Rows:
    return {name: column[which] for name, column in rows.items()}


def stack(parts: Sequence[Rows]) -> Rows:
    return {name: np.concatenate([part[name] for part in parts]) for name in parts[0]}


def by_hash(keys: NDArray[Any], n_hands: int) -> Ints:
    """Return a hand for each key: equal keys meet, and the hands fill evenly."""
    from pandas.util import hash_array

    keys = keys.astype(object if keys.dtype.kind == "U" else np.int64)
    return (hash_array(keys, categorize=False) % n_hands).astype(np.int32)


@dataclass(frozen=True)
class Store:
    """Only the user can enter `folder`, so its pickles are as safe as Dask's own."""

    folder: Path

    @contextmanager
    def _writing(self, name: str) -> Iterator[IO[bytes]]:
        draft = self.folder / uuid.uuid4().hex  # a task may run twice, even at once
        with draft.open("wb") as file:
            yield file
        draft.replace(self.folder / name)

    def put(self, name: str, value: Any) -> None:
        with self._writing(name) as file:
            pickle.dump(value, file, pickle.HIGHEST_PROTOCOL)

    def get(self, name: str) -> Any:
        with (self.folder / name).open("rb") as file:
            return pickle.load(file)

    def put_arrays(self, **arrays: NDArray[Any]) -> None:
        for name, array in arrays.items():
            with self._writing(name) as file:
                np.save(file, array)

    def array(self, name: str) -> NDArray[Any]:
        """Return a stored array, mapped and not read."""
        return np.asarray(np.load(self.folder / name, mmap_mode="r"))

    def look_up(self, name: str, keys: Ints) -> tuple[Bools, Ints]:
        """Return which keys a sorted array holds, and where it holds those."""
        listed = self.array(name)
        place = np.searchsorted(listed, keys)
        known = place < len(listed)
        known[known] = listed[place[known]] == keys[known]
        return known, place[known]

    def deal(
        self, name: str, dealer: int, rows: Rows, hand: Ints, last: Ints | None = None
    ) -> None:
        """Give each row to a hand, or to all hands from `hand` to `last`; to none if negative."""
        copies = np.ones_like(hand) if last is None else last - hand + 1
        row = np.repeat(np.arange(len(hand)), copies)
        hand = (hand - np.cumsum(copies) + copies)[row] + np.arange(len(row))
        hands = gather(hand, int(hand.max(initial=0)) + 1)
        with self._writing(f"{name}-{dealer}") as file, zipfile.ZipFile(file, "w") as archive:
            for k in np.flatnonzero(hands.sizes).tolist():
                archive.writestr(str(k), pickle.dumps(take(rows, row[hands.of(k)])))

    def collect(self, name: str, hand: int, n_dealers: int) -> Rows:
        """Return the rows that were dealt to a hand, in the dealers' order; {} if none were."""
        parts = []
        for dealer in range(n_dealers):
            with zipfile.ZipFile(self.folder / f"{name}-{dealer}") as archive:
                if str(hand) in archive.namelist():
                    parts.append(pickle.loads(archive.read(str(hand))))
        return stack(parts) if parts else {}

    def rank(
        self, name: str, n_parts: int, values: ArrayLike, side: Literal["left", "right"]
    ) -> Ints:
        """Return `np.searchsorted` of a column that is stored as sorted parts."""
        below = np.zeros(np.shape(values), np.int64)
        for k in range(n_parts):
            below += np.searchsorted(self.array(f"{name}_{k}"), values, side)
        return below

    def median(self, name: str, n_parts: int, length: int) -> float:
        """Return the exact median of such a column, if it holds no negative number."""
        middle = np.array([[(length - 1) // 2], [length // 2]])
        bits = np.zeros((2, 1), np.int64)
        for shift in range(56, -1, -8):  # such numbers sort as their bits do: find a byte a time
            trials = bits + (np.arange(256 if shift < 56 else 128) << shift)
            fits = self.rank(name, n_parts, trials.view(float), "left") <= middle
            bits += (fits.sum(axis=1, keepdims=True) - 1) << shift
        return float(bits.view(float).mean())
