"""Kernel ridge regression on tags, with label smoothing and calibrated probabilities.

The ridge and the strength of the smoothing are chosen inside the training set, from closed-form
predictions that leave out one artist at a time. The same predictions calibrate the scores. Each tag
is learned from the tracks for which it is known.
"""

import logging
from collections.abc import Iterable, Iterator, Sequence
from typing import Annotated, NamedTuple

import numpy as np
import scipy

from smlentf.core.arrays import (
    TRANSIENT,
    Array,
    Context,
    Labels,
    LeftOutInContext,
    Scores,
    State,
    Views,
    album_groups,
    count,
    prefixed,
    section,
    take,
)
from smlentf.core.errors import SmlentfError
from smlentf.core.progress import progress
from smlentf.core.settings import Setting
from smlentf.method.annotation import starter
from smlentf.method.annotation.calibration import fit_curves, fit_weights
from smlentf.method.annotation.ridge import Regression, blocks_of
from smlentf.method.annotation.similarity import fit_space, kernel, place
from smlentf.method.annotation.smoothing import Smoother, by_occurrence
from smlentf.method.holdout import group_folds
from smlentf.method.parts import Annotator
from smlentf.method.ranking import quality

log = logging.getLogger(__name__)
_RIDGES = (0.125, 0.25, 0.5, 1.0, 2.0)
# Where blanks stand in for no, many are wrong, and held-out scores cannot choose the ridge.
_PRESUMED_RIDGE = 1.0
_IMITATION_RIDGE = 0.01  # The scores to imitate have no noise to smooth away.
_SMOOTHING = (1.0, 0.5, 0.0)
_INTERCEPT = 10.0  # Added to the kernel, so that the mean of a tag is all but free of the ridge.
_BLOCK, _PARTS = 2048, 5
_LEAST_SPREAD = 0.1  # Of a tag's log-odds.
_SAME_RECORDING = 0.98  # Of the kernel.


def _targets(weights: Array, known: Array) -> Array:
    """Standardised tags, and 0 where unknown. A tag says more about a track that has few."""
    shared = weights / np.sqrt(np.maximum(weights.sum(axis=1, keepdims=True), 1))
    varies = weights.std(axis=0, where=known) > 1e-9
    deviation = np.where(varies, shared.std(axis=0, where=known), np.inf)
    return _centred(shared, known) / np.maximum(deviation, 1e-9)


def _centred(values: Array, known: Array) -> Array:
    return known * (values - values.sum(axis=0, where=known) / np.maximum(known.sum(axis=0), 1))


def _kernel_features(points: Array, landmarks: Array) -> tuple[Array, Array, Array]:
    """Orthogonal features whose products are the kernel, their energies, and the map to them.

    With every track a landmark this is exact; with fewer it is Nystrom's approximation.
    """
    energies, directions = np.linalg.eigh(kernel(landmarks, landmarks) + _INTERCEPT)
    kept = energies > 1e-8
    energies, directions = energies[kept], directions[:, kept]
    mapping = directions / np.sqrt(energies)
    if len(points) == len(landmarks):
        return directions * np.sqrt(energies), energies, mapping
    features = np.empty((len(points), len(energies)))
    blocks = [slice(start, start + _BLOCK) for start in range(0, len(points), _BLOCK)]
    for rows in progress(blocks, len(blocks), "blocks of the kernel"):
        features[rows] = (kernel(points[rows], landmarks) + _INTERCEPT) @ mapping
    energies, rotation = np.linalg.eigh(features.T @ features)
    for rows in blocks:
        features[rows] = features[rows] @ rotation
    return features, energies, mapping @ rotation


class _Choice(NamedTuple):
    ridge: float
    strength: float
    smoother: Smoother
    held_out: Array  # The scores with these. The smoother has seen their tracks' tags.


def _chosen(
    by_ridge: Array, targets: Array, labels: Labels, presumed: Array, strengths: Sequence[float]
) -> _Choice:
    """Return the ridge and the strength of smoothing that give the best held-out scores."""
    known = labels.known
    occurring = by_occurrence(targets, known)

    def candidates() -> Iterator[_Choice]:
        for ridge, held_out in zip(_RIDGES, by_ridge):
            smoother = Smoother.of(occurring, held_out, presumed)
            smooth = smoother(held_out)
            for each in strengths:
                yield _Choice(ridge, each, smoother, each * smooth + (1 - each) * held_out)

    return max(candidates(), key=lambda each: quality(each.held_out, labels.matrix, known).sum())


def _unseen_scores(
    regressions: Iterable[tuple[Array, Regression, float]],
    targets: Array,
    labels: Labels,
    groupings: Sequence[Array],
    choice: _Choice,
    seed: int,
) -> Array:
    """Return (groupings, tracks, tags): each track's scores when its group is not trained on.

    Leaving a group out of the regression is not enough, since the smoother has learned from its
    tags too, and that makes a rare tag look far easier than it is. So each part of the artists is
    smoothed by what the other parts say. Giving a part its own held-out predictions as targets
    takes its tags out of the regression with no refit.
    """
    groups, known = labels.groups, labels.known
    groups = groups if len(np.unique(groups)) >= _PARTS else np.arange(len(groups))
    parts = min(_PARTS, len(groups)) if choice.strength and len(groups) > 1 else 0
    part_of = group_folds(groups, max(parts, 1), seed)
    scores, others = np.empty((len(groupings), *known.shape)), np.empty((parts, *known.shape))
    for tags, regression, ridge in regressions:
        own = targets[:, tags]
        for found, grouping in zip(scores, groupings):
            found[:, tags] = regression.held_out(own, grouping, ridge)
        if parts:
            stand_ins = regression.held_out(own, part_of, ridge) * known[:, tags]
            each = [np.where((part_of == at)[:, None], stand_ins, own) for at in range(parts)]
            predicted = regression.held_out(np.hstack(each), labels.groups, ridge)
            others[:, :, tags] = np.hsplit(predicted, parts)
    for part, predicted in enumerate(others):
        out = part_of == part
        occurring = by_occurrence(_centred(targets[~out], known[~out]), known[~out])
        smoother = Smoother.of(occurring, predicted[~out], choice.smoother.apart)
        scores[:, out] = smoother.blended(scores[:, out], choice.strength)
    return scores


def _add_priors(state: State, unseen: Array, views: Views, labels: Labels, words: Array) -> None:
    """Join the starter's log-odds to the scores of its words, in the state and in `unseen`."""
    log_odds, is_certain = starter.log_odds(views), labels.known & ~labels.assumed_negative
    gains, constants = np.zeros((2, len(words)))
    for tag in np.flatnonzero(words >= 0):
        rows, prior = is_certain[:, tag], log_odds[:, words[tag]]
        of_kernel, of_starter, constant = fit_weights(
            unseen[0, rows, tag], prior[rows], labels.matrix[rows, tag]
        )
        joined = of_kernel * unseen[:, :, tag] + of_starter * prior + constant
        mean, spread = joined[0].mean(), max(joined[0].std(), _LEAST_SPREAD)
        unseen[:, :, tag] = (joined - mean) / spread
        state["coefficients"][:, tag] *= of_kernel / spread
        state["slopes"][tag], state["offsets"][tag] = spread, mean
        gains[tag], constants[tag] = of_starter / spread, (constant - mean) / spread
    state |= {"prior_words": words, "prior_gains": gains, "prior_constants": constants}


def imitate(state: State, tag: int, log_odds: Array, prior: Array) -> None:
    """Refit one starter word in place, so that it gives the training tracks these log-odds."""
    landmarks, mean = state["landmarks"], log_odds.mean()
    spread = max(log_odds.std(), _LEAST_SPREAD)
    system = kernel(landmarks, landmarks) + _INTERCEPT + _IMITATION_RIDGE * np.eye(len(landmarks))
    corrections = (log_odds - prior)[state["landmark_rows"]] / spread
    state["coefficients"][:, tag] = np.linalg.solve(system, corrections)
    state["prior_gains"][tag], state["prior_constants"][tag] = 1 / spread, -mean / spread
    state["slopes"][tag], state["offsets"][tag] = spread, mean


def _to_landmarks(state: State, views: Views) -> Array:
    return kernel(place(section("space", state), views), state["landmarks"]) + _INTERCEPT


def _with_probabilities(state: State, scores: Array) -> Scores:
    return Scores(scores, scipy.special.expit(state["slopes"] * scores + state["offsets"]))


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
            ge=10,
            le=20_000,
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
        views = self._kept(views)
        tracks, known = count(views), labels.known
        chosen = np.sort(
            np.random.default_rng(self.seed).permutation(tracks)[: self.kernel_landmarks]
        )
        space = fit_space(take(views, chosen))
        points = np.vstack(
            [place(space, take(views, slice(at, at + _BLOCK))) for at in range(0, tracks, _BLOCK)]
        )
        features, energies, mapping = _kernel_features(points, points[chosen])
        presumed = labels.assumed_negative.sum(axis=0) > 0
        blocks = blocks_of(known, labels.assumed_negative)
        targets, by_ridge = np.empty(known.shape), np.empty((len(_RIDGES), *known.shape))
        weights = {ridge: np.empty((len(energies), known.shape[1])) for ridge in _RIDGES}
        for tags, counts, is_presumed in progress(blocks, len(blocks), "sets of tags"):
            targets[:, tags] = _targets(labels.weights[:, tags].astype(float), known[:, tags])
            regression = Regression(features, energies, counts)
            for at, ridge in enumerate(progress(_RIDGES, len(_RIDGES), "ridges")):
                own = _PRESUMED_RIDGE if is_presumed else ridge
                weights[ridge][:, tags] = regression.weights(targets[:, tags], own)
                by_ridge[at][:, tags] = regression.held_out(targets[:, tags], labels.groups, own)
        choice = _chosen(
            by_ridge, targets, labels, presumed, _SMOOTHING if self.label_smoothing else (0.0,)
        )
        del by_ridge
        ridge, strength, _, held_out = choice
        log.info("Chosen on the training tracks: ridge %g, label smoothing %g", ridge, strength)
        deviation = held_out.std(axis=0)
        gains = np.where(deviation > 1e-6, 1 / np.maximum(deviation, 1e-6), 0)
        groupings = [labels.groups]
        if labels.context:
            groupings += [album_groups(labels.context.albums), np.arange(tracks)]
        regressions = (
            (
                tags,
                Regression(features, energies, counts),
                _PRESUMED_RIDGE if is_presumed else ridge,
            )
            for tags, counts, is_presumed in blocks
        )
        unseen = _unseen_scores(regressions, targets, labels, groupings, choice, self.seed) * gains
        slopes, offsets = fit_curves(unseen[0], labels.matrix, known)
        state = {
            **prefixed("space", space),
            "landmarks": points[chosen],
            "landmark_rows": np.isin(np.arange(tracks), chosen),
            "coefficients": choice.smoother.blended(mapping @ weights[ridge], strength) * gains,
            "ridge": np.array(ridge),
            "smoothing": np.array(strength),
            "slopes": slopes,
            "offsets": offsets,
        }
        if labels.priors is not None and starter.can_score(views):
            _add_priors(state, unseen, views, labels, labels.priors)
        state[f"{TRANSIENT}without_artist"] = unseen[0].astype(np.float32)
        state[f"{TRANSIENT}without_track"] = unseen[-1].astype(np.float32)
        if not known.all():
            state["known"] = known
        if presumed.any():
            state["presumed"] = labels.assumed_negative
        if labels.context:
            from smlentf.method.annotation import (
                context,  # Scoring by sound needs none of its imports.
            )

            # Blanks that stand in for a no would tell every untagged artist to lack a starter word.
            alone = presumed & (state.get("prior_words", -1) >= 0)
            state |= prefixed(
                "context", context.fit(slopes * unseen + offsets, labels, self.seed, alone)
            )
        return state

    def predict(self, state: State, views: Views) -> Scores:
        """`score` is in standard deviations of the tag's held-out scores: how distinctive it is."""
        views = self._kept(views)
        scores = _to_landmarks(state, views) @ state["coefficients"]
        if "prior_words" in state:
            priors = starter.log_odds(views)[:, state["prior_words"]]
            scores += state["prior_gains"] * priors + state["prior_constants"]
        return _with_probabilities(state, scores)

    def in_context(self, state: State, by_sound: Scores, clues: Context) -> Scores:
        """`score` becomes that which sound alone would need for the same probability."""
        from smlentf.method.annotation import context

        if not (own := section("context", state)) or by_sound.probability is None:
            return by_sound
        heard = scipy.special.logit(by_sound.probability.clip(1e-15, 1 - 1e-15))
        odds = context.log_odds(own, heard, clues)
        return Scores(by_sound.score + (odds - heard) / state["slopes"], scipy.special.expit(odds))

    def left_out(self, state: State, with_artist: bool) -> Scores:
        name = "without_track" if with_artist else "without_artist"
        return _with_probabilities(state, state[TRANSIENT + name])

    def left_out_in_context(self, state: State) -> LeftOutInContext | None:
        if not (own := section("context", state)):
            return None
        by_name, by_all = (
            _with_probabilities(state, (own[TRANSIENT + name] - state["offsets"]) / state["slopes"])
            for name in ("by_name", "by_all_clues")
        )
        return LeftOutInContext(by_name, own[f"{TRANSIENT}has_name"], by_all)

    def explain_tags(self, state: State, views: Views) -> list[tuple[Array, Array]]:
        """Return each set of tags with the weight of each training track in its regression.

        Only the landmarks are weighted, if there are fewer of those than training tracks.
        """
        is_landmark, found = state["landmark_rows"], []
        known = state.get("known", np.ones((len(is_landmark), len(state["slopes"])), bool))
        similarities = _to_landmarks(state, self._kept(views))
        presumed = state.get("presumed", np.zeros(known.shape, bool))
        for tags, counts, is_presumed in blocks_of(known, presumed):
            rows = counts > 0
            ridge = _PRESUMED_RIDGE if is_presumed else state["ridge"]
            own = state["landmarks"][rows[is_landmark]]
            system = kernel(own, own) + _INTERCEPT + np.diag(ridge / counts[rows & is_landmark])
            weights = np.zeros((count(views), len(rows)))
            solved = np.linalg.solve(system, similarities[:, rows[is_landmark]].T)
            weights[:, rows & is_landmark] = solved.T
            found.append((tags, weights))
        return found

    def remembers(self, state: State, views: Views) -> Array:
        """Tell which tracks are the same recording as a training track that is a landmark."""
        return _to_landmarks(state, self._kept(views)).max(axis=1) - _INTERCEPT > _SAME_RECORDING

    def likeness(self, state: State, views: Views, example: Views) -> Array:
        space = section("space", state)
        return kernel(place(space, self._kept(views)), place(space, self._kept(example)))[:, 0]
