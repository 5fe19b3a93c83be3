"""The built-in controls."""

from smlentf.core.arrays import Answer, Question
from smlentf.systems.parts import Control


class Frequent(Control, frozen=True):
    name, label = "frequent", "frequent tags"

    def answer(self, question: Question) -> Answer:
        from smlentf.annotation import controls

        return controls.frequent(question)


class Random(Control, frozen=True):
    name, label = "random", "random tags"

    seed: int

    def answer(self, question: Question) -> Answer:
        from smlentf.annotation import controls

        return controls.random(question, self.seed)


class UpperBound(Control, frozen=True):
    name, label = "upper-bound", "true tags"

    seed: int

    def answer(self, question: Question) -> Answer:
        from smlentf.annotation import controls

        return controls.upper_bound(question, self.seed)


class Human(Control, frozen=True):
    name, label = "human", "one listener"
    needs_answers = True

    seed: int

    def answer(self, question: Question) -> Answer:
        from smlentf.annotation import human

        return human.one_listener(question, self.seed)
