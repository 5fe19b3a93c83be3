"""Define the built-in controls."""

from smlentf.core.arrays import Array, ControlScores, Scores, TestFold
from smlentf.core.settings import L1Solver
from smlentf.systems.parts import Control


class Frequent(Control, frozen=True):
    name, label = "frequent", "frequent tags"

    def scores(self, fold: TestFold) -> ControlScores:
        from smlentf.annotation import controls

        return controls.frequent(fold)


class Random(Control, frozen=True):
    name, label = "random", "random tags"

    seed: int

    def scores(self, fold: TestFold) -> ControlScores:
        from smlentf.annotation import controls

        return controls.random(fold, self.seed)


class Deaf(Control, frozen=True):
    name, label = "deaf", "sparse coding of noise"

    seed: int
    l1_solver: L1Solver

    def scores(self, fold: TestFold) -> ControlScores:
        from smlentf.annotation import deaf

        return deaf.scores(fold, self.seed, self.l1_solver)

    @staticmethod
    def both_rankings(scores: Scores, frequency: Array) -> tuple[Array, Array]:
        from smlentf.annotation.rankings import less_frequency

        return less_frequency(scores.score, frequency), scores.score


class UpperBound(Control, frozen=True):
    name, label = "upper-bound", "true tags"

    seed: int

    def scores(self, fold: TestFold) -> ControlScores:
        from smlentf.annotation import controls

        return controls.upper_bound(fold, self.seed)


class Human(Control, frozen=True):
    name, label = "human", "one listener"
    needs_listeners = True

    seed: int

    def scores(self, fold: TestFold) -> ControlScores:
        from smlentf.annotation import human

        return human.one_listener(fold, self.seed)
