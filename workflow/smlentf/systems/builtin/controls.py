"""Define the built-in controls."""

from smlentf.core.arrays import ControlScores, TestFold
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
