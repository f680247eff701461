"""One visitor's state. Views read it and set its controls; they never talk to each other."""

from typing import TYPE_CHECKING, Any

import param
from bokeh.document import Document

from dashboard.state.controls import Controls
from dashboard.state.courier import Courier
from dashboard.state.policy import Policy
from dashboard.state.results import Run, Source, mock_source
from dashboard.state.tasks import Lane, Task
from dashboard.state.workers import Account
from pfof_engine import Groups, Linking
from pfof_engine.groups.finder import regroup
from pfof_engine.output.recipe import Recipe
from pfof_engine.tuning.axes import b_z_for_reach

if TYPE_CHECKING:
    from pfof_engine import Tuning

_INPUTS_OF_A_RUN = [
    *("b_p", "b_z", "p_th", "sigma", "min_richness", "small_partners"),
    *("method", "min_reliability", "area", "depth", "seed", "concentration"),
]


class Session(param.Parameterized):
    """Keeps `run` up to date with the controls and the source."""

    source = param.Parameter(None, doc="The visitor's `Source`; None for the mock of the controls.")
    run = param.Parameter(None, doc="The latest `Run`; None until the first one ends.")
    selection = param.Parameter(None, doc="A `Selection`, or None.")
    tuning = param.Parameter(None, doc="The `Tuning` of the current field, or None.")
    message = param.String("", doc="Plain text for the notice line, until a control next moves.")

    def __init__(self, document: Document, policy: Policy) -> None:
        super().__init__()
        self.document, self.policy, self.controls = document, policy, Controls()
        self.courier = Courier(document)
        self._tasks: list[Task] = []
        self._account = Account()
        self.finding = self.task("quick")
        """The task behind `run`: while it is busy or has an error, `run` is out of date."""
        self._started = False
        self.controls.param.watch(self._on_controls, _INPUTS_OF_A_RUN)

    def start(self) -> None:
        """Begin computing. Until then, controls can be set at no cost."""
        self._started = True
        self._find()

    def task(self, lane: Lane) -> Task:
        """Return a new task that ends when the visitor leaves."""
        self._tasks.append(Task(self.courier, lane, self._account, self.policy))
        return self._tasks[-1]

    def close(self) -> None:
        self.courier.close()
        for task in self._tasks:
            task.cancel()

    def open(self, source: Source | None, linking: Linking | None = None) -> None:
        """Show another catalog (None for the mock), at `linking` or else a fair first guess."""
        defaults = Controls()
        sigma = source.errors.sigma if source else defaults.sigma
        linking = linking or (first_guess(source) if source else defaults.linking)
        self.finding.cancel()
        self.source = source
        self.controls.param.sigma.bounds = (0, max(sigma, defaults.param.sigma.bounds[1]))
        self.controls.param.update(
            **linking.named, sigma=sigma, method="pfof", z_slice=None, viewport=None
        )
        self._find()

    def adopt(self, recipe: Recipe) -> None:
        """Set the controls to what `recipe` says of linking and richness."""
        self.controls.param.update(
            min_richness=min(max(recipe.min_richness, 2), 100),
            small_partners=(recipe.min_partner_richness or recipe.min_richness)
            < recipe.min_richness,
        )
        if recipe.method == "refined":
            self.controls.param.update(method="refined", min_reliability=recipe.min_reliability)
        elif "l_p" in recipe.parameters:
            self.message = (
                "The sliders set scaled lengths, so the recipe's fixed ones are not used."
            )
        elif recipe.parameters:
            self.controls.set_linking(Linking.from_names(**recipe.parameters))

    def go_to(self, tuning: "Tuning") -> None:
        """Move the sliders to an optimum: as `pfof tune` does, to one that suits any spectra."""
        from pfof_engine.output.spectra import final_catalog, suit_spectra

        if (linking := tuning.linking) is not None:
            catalog = self.run.field.catalog
            if final_catalog(catalog, Recipe()) is not catalog:
                linking = suit_spectra(tuning, catalog)
            self.controls.set_linking(linking)

    def _on_controls(self, *events: Any) -> None:
        self.message = ""
        self._find()

    def _find(self) -> None:
        if not self._started:
            return
        controls, own = self.controls, self.source
        mock, sigma, limits = controls.mock, controls.sigma, controls.limits
        linking, method, cut = controls.linking, controls.method, controls.min_reliability

        def work() -> Run:
            source = own or mock_source(mock)
            field = source.at(sigma, mock.seed)
            groups: Groups
            if method == "refined":
                from dashboard.state.learning import refined_groups

                groups = refined_groups(source, field, limits).cut(cut)
            else:
                groups = regroup(field.geometry, linking, limits.min_richness)
            return Run.of(source, field, limits, linking, groups)

        self.finding.submit(work, self._show)

    def _show(self, run: Run) -> None:
        changes: dict[str, Any] = {"run": run}
        last = self.run
        if last and (last.field is not run.field or last.limits != run.limits):
            changes["tuning"] = None
        if last and last.source is not run.source:
            changes["selection"] = None
        self.param.update(**changes)


def first_guess(source: Source) -> Linking:
    """Return a setting that gives a sensible first picture of a catalog, whatever its errors."""
    p_th = 0.01 if source.errors.sigma > 0 else 0.5
    b_z = b_z_for_reach(source.at(source.errors.sigma, 0).geometry, p_th, reach=1.5)
    return Linking(0.06, float(f"{b_z:.2g}"), p_th)
