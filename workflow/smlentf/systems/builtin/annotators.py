"""Define the built-in annotators."""

from collections.abc import Iterable, Sequence
from typing import Annotated, ClassVar, Literal, Self

from msgspec.structs import replace

from smlentf.core.arrays import Array, Context, Labels, LeftOutInContext, Scores, State, Views
from smlentf.core.errors import SmlentfError
from smlentf.core.settings import L1Solver, Setting
from smlentf.core.trials import Trial
from smlentf.systems.parts import Annotator


class Sparse(Annotator, frozen=True):
    name, label = "sparse", "sparse"
    explains = True
    may_give_probabilities = False
    is_lasso: ClassVar[bool] = False  # It decides the settings that are left at null.

    l1_solver: L1Solver
    code_tolerance: Annotated[
        float | Literal["auto"] | None,
        Setting(
            "The weight of the lasso's penalty. 0 gives the paper's exact equation (8), and "
            "`auto` chooses it on the training tracks. If it is null, smlentf-lasso uses `auto` "
            "and other systems use 0.",
            minimum=0,
            exclusiveMaximum=1,
        ),
    ] = None
    standardise_embedding: Annotated[
        bool | None,
        Setting(
            "Whether to centre and scale each dimension before sparse coding. If it is null, only "
            "smlentf-lasso does so."
        ),
    ] = None
    identity_atoms: Annotated[
        bool,
        Setting(
            "Whether to add the identity matrix to the dictionary, as Wang and others do, so that "
            "noise has atoms of its own."
        ),
    ] = False

    @property
    def _standardises(self) -> bool:
        return self.is_lasso if self.standardise_embedding is None else self.standardise_embedding

    def with_settings_from(self, trials: Iterable[Trial]) -> Self:
        if not (self.code_tolerance == "auto" or (self.code_tolerance is None and self.is_lasso)):
            return self
        from smlentf.annotation import sparse

        chosen = sparse.choose_tolerance(
            trials, standardise=self._standardises, identity_atoms=self.identity_atoms
        )
        return replace(self, code_tolerance=chosen)

    def fit(self, views: Views, labels: Labels) -> State:
        from smlentf.annotation import sparse

        return sparse.fit(
            views,
            labels,
            l1_solver=self.l1_solver,
            tolerance=float(self.code_tolerance or 0),
            standardise=self._standardises,
            identity_atoms=self.identity_atoms,
        )

    @staticmethod
    def both_rankings(scores: Scores, frequency: Array) -> tuple[Array, Array]:
        from smlentf.annotation.rankings import less_frequency

        return less_frequency(scores.score, frequency), scores.score

    def predict(self, state: State, views: Views) -> Scores:
        from smlentf.annotation import sparse

        return sparse.predict(state, views)

    def explain(self, state: State, views: Views) -> Array:
        from smlentf.annotation import sparse

        return sparse.explain(state, views)

    def remembers(self, state: State, views: Views) -> Array:
        from smlentf.annotation import sparse

        return sparse.remembers(state, views)


class SparseLasso(Sparse, frozen=True):
    name, label = "sparse-lasso", "lasso"
    is_lasso = True


class LinearProbe(Annotator, frozen=True):
    name, label = "linear", "linear probe"
    hidden_units: ClassVar[int] = 0

    seed: int
    probe_penalty: Annotated[
        float | Literal["auto"],
        Setting(
            "The l2 penalty of the annotators linear and mlp. With `auto`, it is chosen on "
            "held-out training tracks.",
            minimum=0,
        ),
    ] = "auto"

    def with_settings_from(self, trials: Iterable[Trial]) -> Self:
        if self.probe_penalty != "auto":
            return self
        from smlentf.annotation import probes

        chosen = probes.choose_penalty(trials, hidden_units=self.hidden_units, seed=self.seed)
        return replace(self, probe_penalty=chosen)

    def fit(self, views: Views, labels: Labels) -> State:
        from smlentf.annotation import probes

        penalty = float(self.probe_penalty)
        return probes.fit(
            views, labels, hidden_units=self.hidden_units, penalty=penalty, seed=self.seed
        )

    def predict(self, state: State, views: Views) -> Scores:
        from smlentf.annotation import probes

        return probes.predict(state, views)


class MlpProbe(LinearProbe, frozen=True):
    name, label = "mlp", "MLP probe"
    hidden_units = 256


class Kernel(Annotator, frozen=True):
    name, label = "kernel", "kernel"
    explains = reads_unknown = uses_context = gives_standard_scores = scores_left_out = True

    seed: int
    label_smoothing: Annotated[
        bool, Setting("Whether the kernel annotator lets related tags support each other.")
    ] = True
    kernel_landmarks: Annotated[
        int,
        Setting(
            "With more training tracks than this, the kernel annotator approximates its kernel "
            "from this many of them.",
            minimum=10,
            maximum=20_000,
        ),
    ] = 3000
    without_views: Annotated[
        tuple[str, ...], Setting("The views of the features that the kernel annotator leaves out.")
    ] = ()

    def _kept(self, views: Views) -> Views:
        """Drop the views in `without_views`, where a fused SET.VIEW may be named without SET."""
        names = {name: {name, name.partition(".")[2]} for name in views}
        kept = {name: views[name] for name in views if names[name].isdisjoint(self.without_views)}
        if not kept or not set().union(*names.values()).issuperset(self.without_views):
            raise SmlentfError(
                f"Bad setting without_views: name some, but not all, of {', '.join(views)}."
            )
        return kept

    def fit(self, views: Views, labels: Labels) -> State:
        from smlentf.annotation import kernel

        return kernel.fit(
            self._kept(views),
            labels,
            label_smoothing=self.label_smoothing,
            kernel_landmarks=self.kernel_landmarks,
            seed=self.seed,
        )

    def predict(self, state: State, views: Views) -> Scores:
        from smlentf.annotation import kernel

        return kernel.predict(state, self._kept(views))

    def in_context(self, state: State, by_sound: Scores, context: Context) -> Scores:
        from smlentf.annotation import kernel

        return kernel.in_context(state, by_sound, context)

    def left_out(self, state: State, with_artist: bool) -> Scores:
        from smlentf.annotation import kernel

        return kernel.left_out(state, with_artist)

    def left_out_in_context(self, state: State) -> LeftOutInContext | None:
        from smlentf.annotation import kernel

        return kernel.left_out_in_context(state)

    def explain_tags(self, state: State, views: Views) -> Sequence[tuple[Array | slice, Array]]:
        from smlentf.annotation import kernel

        return kernel.explain(state, self._kept(views))

    def remembers(self, state: State, views: Views) -> Array:
        from smlentf.annotation import kernel

        return kernel.remembers(state, self._kept(views))

    def likeness(self, state: State, views: Views, example: Views) -> Array:
        from smlentf.annotation import kernel

        return kernel.likeness(state, self._kept(views), self._kept(example))


class Cba(Annotator, frozen=True):
    name, label = "cba", "CBA"
    reads_any_features = False

    seed: int
    codebook_size: Annotated[
        int, Setting("The number of codewords in the system cba.", minimum=2)
    ] = 500

    def fit(self, views: Views, labels: Labels) -> State:
        from smlentf.annotation import cba

        return cba.fit(views, labels, codebook_size=self.codebook_size, seed=self.seed)

    def predict(self, state: State, views: Views) -> Scores:
        from smlentf.annotation import cba

        return cba.predict(state, views)


class MixHier(Annotator, frozen=True):
    name, label = "mixhier", "MixHier"
    reads_any_features = False
    may_give_probabilities = False

    seed: int
    mixture_components: Annotated[
        int, Setting("The number of Gaussians for each tag in the system mixhier.", minimum=1)
    ] = 16

    def fit(self, views: Views, labels: Labels) -> State:
        from smlentf.annotation import mixhier

        return mixhier.fit(
            views, labels, mixture_components=self.mixture_components, seed=self.seed
        )

    def predict(self, state: State, views: Views) -> Scores:
        from smlentf.annotation import mixhier

        return mixhier.predict(state, views)

    @staticmethod
    def both_rankings(scores: Scores, frequency: Array) -> tuple[Array, Array]:
        from smlentf.annotation.rankings import times_frequency

        return scores.score, times_frequency(scores.score, frequency)


class Autotag(Annotator, frozen=True):
    name, label = "autotag", "Autotag"
    reads_any_features = False
    may_give_probabilities = False

    boosting_rounds: Annotated[
        int, Setting("The number of decision stumps for each tag in the system autotag.", minimum=1)
    ] = 200

    def fit(self, views: Views, labels: Labels) -> State:
        from smlentf.annotation import autotag

        return autotag.fit(views, labels, boosting_rounds=self.boosting_rounds)

    def predict(self, state: State, views: Views) -> Scores:
        from smlentf.annotation import autotag

        return autotag.predict(state, views)

    @staticmethod
    def both_rankings(scores: Scores, frequency: Array) -> tuple[Array, Array]:
        from smlentf.annotation.rankings import with_prior_odds

        return scores.score, with_prior_odds(scores.score, frequency)
