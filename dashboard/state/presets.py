"""The regimes of Jian et al. (2014), each with a linking near its optimum on the default mock."""

from typing import Any, NamedTuple

from dashboard.state.controls import Controls

_KEPT_BY_RESET = {"name", "view", "lesson", "dark", "projector"}


class Regime(NamedTuple):
    sigma: float
    b_p: float
    b_z: float
    p_th: float

    def holds(self, controls: Controls) -> bool:
        return all(getattr(controls, name) == value for name, value in self._asdict().items())


_DEFAULT = Controls()
REGIMES = {
    "Spec-z": Regime(0, 0.062, 1.7, 0.5),
    "COSMOS": Regime(0.01, 0.044, 1.6, 0.04),
    "EGS": Regime(0.025, 0.034, 1.16, 0.01),
    "Pan-STARRS": Regime(*(getattr(_DEFAULT, name) for name in Regime._fields)),
}


def defaults() -> dict[str, Any]:
    """Return what a reset sets: every control but the open view and the look of the page."""
    return {k: v for k, v in _DEFAULT.param.values().items() if k not in _KEPT_BY_RESET}
