"""Legends and notes under plots."""

from collections.abc import Iterable

from dashboard.parts.text import plain, text_block


def key(sign: str, colour: str, label: str) -> str:
    """Return one entry of a legend."""
    symbol = f"<b style='color:{colour}'>{sign}</b>"
    return f"<span style='white-space:nowrap'>{symbol} {plain(label)}</span>"


class Caption:
    """Text of at least so many `lines`, so that the plot above it keeps its size."""

    def __init__(self, lines: int = 2, name: str = "caption") -> None:
        self.layout = text_block(margin=(0, 10, 4, 10), css_classes=[name])
        self._lines = lines

    def show(self, keys: Iterable[str], note: str = "") -> None:
        """Show entries of a legend, which are HTML, and a note, which is text."""
        parts = [*keys, f"<span class=muted>{plain(note)}</span>"] if note else keys
        self.layout.text = (
            f"<div class=small style='min-height:{1.3 * self._lines}em'>"
            f"{'&ensp; '.join(parts)}</div>"
        )
