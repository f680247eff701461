"""What happened between a file and its catalog."""

from collections.abc import Mapping
from dataclasses import dataclass


@dataclass(frozen=True)
class ReferenceReport:
    """How the selected rows of a reference met the catalog. The counts of rows add up."""

    joined_by: str
    """Either "id" or "position"."""
    columns: Mapping[str, str]
    n_matched: int
    """Rows that gave a galaxy its membership."""
    n_unmatched: int
    n_duplicate: int
    """Rows that repeat another's galaxy, or that could mean several galaxies."""
    n_conflicting: int
    """Galaxies left out of the scores because their rows name different groups."""

    def line(self) -> str:
        return (
            f"Reference, joined by {self.joined_by} ({_pairs(self.columns)}): "
            f"{self.n_matched:,} rows matched, {self.n_unmatched:,} unmatched, "
            f"{self.n_duplicate:,} duplicate; "
            f"{self.n_conflicting:,} galaxies left out for conflicting groups."
        )


@dataclass(frozen=True, kw_only=True)
class Report:
    """What reading did. Names come from the user's files: escape them before showing HTML."""

    source: str
    n_rows: int
    n_galaxies: int
    columns: Mapping[str, str]
    """The column that took each role."""
    dropped: Mapping[str, int]
    """Rows left out, each counted under the first reason that applies."""
    errors: str
    """Where the redshift errors come from, in words."""
    area: float
    area_from: str
    """One of "option", "footprint", "cone", "file" or "estimate"."""
    cosmology: str
    n_duplicate_ids: int = 0
    """Galaxies that repeat an earlier galaxy's id. They are kept."""
    n_coarse_curves: int = 0
    """Galaxies whose p(z) is too narrow for its grid."""
    n_beyond_nz: int = 0
    """Galaxies outside the redshifts of a given n(z)."""
    reference: ReferenceReport | None = None
    notes: tuple[str, ...] = ()

    def lines(self) -> list[str]:
        """Return the report as plain sentences."""
        origin = {
            "option": "as given",
            "footprint": "from the footprint",
            "cone": "that of the cone, which the galaxies fill",
            "file": "from the file's header",
            "estimate": "an estimate from the positions; set it with --area or --footprint",
        }[self.area_from]
        lines = [
            f"Read {self.n_galaxies:,} galaxies from the {self.n_rows:,} rows of {self.source}.",
            f"Columns: {_pairs(self.columns)}.",
            *(f"Dropped {count:,}: {reason}." for reason, count in self.dropped.items()),
            f"Redshift errors: {self.errors}.",
            f"Area: {self.area:.5g} deg² ({origin}).",
            f"Cosmology: {self.cosmology}.",
        ]
        if self.n_duplicate_ids:
            lines.append(f"Duplicate ids: {self.n_duplicate_ids:,}. These rows are all kept.")
        if self.n_coarse_curves:
            lines.append(
                f"The p(z) grid is too coarse for {self.n_coarse_curves:,} curves (σ under 3 "
                "bins): their link probabilities may be off by more than 1%."
            )
        if self.n_beyond_nz:
            lines.append(
                f"Galaxies beyond the redshifts of the --nz table: {self.n_beyond_nz:,}. They take "
                "the density at its nearer end; extend the table, or cut them with --where."
            )
        if self.reference:
            lines.append(self.reference.line())
        return [*lines, *self.notes]

    def __str__(self) -> str:
        return "\n".join(self.lines())


def _pairs(columns: Mapping[str, str]) -> str:
    return ", ".join(f"{role} = {name}" for role, name in columns.items())
