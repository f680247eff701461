"""Write a run's files, as `pfof find` does, into a folder or an archive."""

import tempfile
from dataclasses import replace
from io import BytesIO
from pathlib import Path
from typing import NamedTuple
from zipfile import ZIP_DEFLATED, ZipFile

from dashboard.data.clusters import Matcher
from dashboard.state.results import Run
from pfof_engine import InputError, Recipe, Tuning, run_recipe
from pfof_engine.matching.saved import load_groups, save_match
from pfof_engine.mock import mock_table
from pfof_engine.output.files import save_table
from pfof_engine.output.spectra import equally_good
from pfof_engine.output.wording import run_lines
from pfof_engine.parallel import Progress

MAX_DOWNLOAD = 300 * 2**20


class Parcel(NamedTuple):
    lines: list[str]
    recipe: str
    archive: bytes | None
    """None if the files went to a folder."""


class Order(NamedTuple):
    """All that the worker needs. It reads the files anew, so that the recipe's hashes hold."""

    recipe: Recipe
    shown: Run
    tuning: Tuning | None
    matcher: Matcher | None

    def fill(self, folder: Path | None, overwrite: bool, progress: Progress) -> Parcel:
        if folder is not None:
            return Parcel(*self._write(folder, False, overwrite, progress), None)
        with tempfile.TemporaryDirectory(prefix="pfof-") as scratch:
            folder, archive = Path(scratch), BytesIO()
            texts = self._write(folder, True, False, progress)
            progress(1, "Packing")
            with ZipFile(archive, "w", ZIP_DEFLATED, compresslevel=1) as packed:
                for path in sorted(folder.iterdir()):
                    packed.write(path, f"groups/{path.name}")
        if archive.tell() > MAX_DOWNLOAD:
            raise InputError(
                f"The files exceed the limit of {MAX_DOWNLOAD >> 20} MB for a download. Write them "
                "to a folder under pfof serve, or use pfof find."
            )
        return Parcel(*texts, archive.getvalue())

    def _write(
        self, folder: Path, portable: bool, overwrite: bool, progress: Progress
    ) -> tuple[list[str], str]:
        recipe = self.recipe
        if recipe.catalog is None:
            save_table(mock_table(self.shown.field.catalog), folder / "mock.fits")
            recipe = replace(recipe, catalog=str(folder / "mock.fits"))
        run = run_recipe(recipe, progress=progress)
        if self.tuning is not None and run.groups.linking in equally_good(self.tuning):
            run = replace(run, tuning=self.tuning)
        progress(0.9, "Writing")
        run.save(folder, overwrite=overwrite, portable=portable, progress=progress)
        lines = run_lines(run)
        if self.matcher is not None:
            try:
                match, members = self.matcher(load_groups(folder))
                save_match(match, folder, members, format=recipe.format, overwrite=overwrite)
                lines += match.lines()
            except InputError as error:
                lines.append(f"The clusters are left out: {error}")
        return lines, (folder / "recipe.toml").read_text("utf-8")
