"""Text on the page."""

import math
import re
from html import escape

import panel as pn
import param

from pfof_engine import Linking

SYMBOLS = {
    "b_p": "<i>b</i><sub>p</sub>",
    "b_z": "<i>b</i><sub>z</sub>",
    "l_p": "<i>l</i><sub>p</sub>",
    "l_z": "<i>l</i><sub>z</sub>",
    "P_th": "<i>P</i><sub>th</sub>",
}
SCORE_LABELS = {
    "p1": "p₁",
    "c1": "c₁",
    "p2": "p₂",
    "c2": "c₂",
    "g1": "g₁",
    "g2": "g₂",
    "g1_tilde": "g̃₁",
}
SCORE_TITLES = {
    "g1_tilde": "g̃₁ (0 is best)",
    "p1": "purity p₁",
    "c1": "completeness c₁",
    "p2": "two-way p₂",
    "c2": "two-way c₂",
    "n_found": "groups judged",
    "n_broken": "real, broken up",
    "n_swallowed": "real, swallowed",
}

_CSS = """
:host { color: var(--ink); width: auto !important; }
p { margin: 0; }
h3 { margin: 0; font-size: 1.05em; }
sub { line-height: 0; }
code { font-size: 0.95em; }
.muted { color: var(--muted); }
.small { font-size: 0.92em; line-height: 1.3; }
.warning { color: var(--warning); font-weight: 600; }
"""


class Text(pn.custom.JSComponent):
    """HTML that changes in place. A pane or a Div would lay out every plot again each time."""

    text = param.String()
    spoken = param.Boolean(False, doc="Screen readers announce its changes.")
    _esm = """
    export function render({model, el}) {
      const show = () => { el.innerHTML = model.text }
      if (model.spoken) el.ariaLive = "polite"
      model.on("text", show)
      show()
    }
    """


def text_block(html: str = "", css: str = "", **options: object) -> Text:
    """Return live text: set its `.text`."""
    options = {"sizing_mode": "stretch_width", "margin": 0} | options
    return Text(text=html, stylesheets=[_CSS + css], **options)


def plain(text: object) -> str:
    """Return HTML that shows `text` as it is, but for subscripts on the finder's symbols.

    Everything that a user wrote, and every error message, goes through this or `html.escape`.
    """
    return re.sub(r"\S+", lambda word: _typeset(word[0]), escape(str(text)))


def _typeset(word: str) -> str:
    bare = word.strip("().,:;")
    return word.replace(bare, SYMBOLS[bare]) if bare in SYMBOLS else word


def setting_text(linking: Linking, digits: int = 3) -> str:
    """Name the three parameters, such that no line breaks between a name and its value."""
    values = {"b_p": linking.b_p, "b_z": linking.b_z, "P_th": linking.p_th}
    return ", ".join(f"{name}\xa0=\xa0{value:.{digits}g}" for name, value in values.items())


def number(value: float, spec: str = ".3f") -> str:
    """Format a number; an undefined one is a dash."""
    return "—" if math.isnan(value) else format(value, spec)
