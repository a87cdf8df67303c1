"""Write the lab's exercises. A seed sets the numbers in each question and in its answer."""

import inspect
from collections.abc import Callable, Collection
from dataclasses import dataclass
from functools import partial
from itertools import combinations
from typing import Any, TypeVar

import numpy as np

from ensviz._utils.lazy import cached_property
from ensviz.experiment import Screen, View
from ensviz.experiment.result import FAIR_LABEL
from ensviz.experiment.viewing.summary import change_text
from ensviz.pruning.diversity import kappa_from
from ensviz.pruning.votes import Selection
from ensviz.teaching.lab import pruners
from ensviz.teaching.lessons import LESSONS, NUMBERS
from ensviz.teaching.lessons.diversity import Diversity
from ensviz.teaching.lessons.lesson import Lesson
from ensviz.teaching.lessons.phrases import by_sign, gain, gain_text
from ensviz.teaching.lessons.pitfalls import Pitfalls
from ensviz.teaching.lessons.ratio import Ratio
from ensviz.teaching.lessons.relaxation import Relaxation
from ensviz.teaching.lessons.shipping import Shipping
from ensviz.teaching.lessons.view import SKIP, LessonView
from ensviz.teaching.lessons.voting import Voting

L = TypeVar("L", bound=Lesson)
DATA, KEPT = "tic-tac-toe", 30  # for the programming items
_TRUTH = "aaaaabbbbb"


@dataclass(frozen=True)
class Item:
    """One exercise. Its texts are Markdown, and the figures in an answer are bold."""

    title: str
    ask: str
    answer: Callable[[], str]
    opens: LessonView | None = None  # the place in a lesson where it starts, if it needs one
    in_notebook: bool = False

    @property
    def lesson(self) -> str | None:
        """Return the id of the lesson that this exercise needs, if any."""
        return None if self.opens is None else self.opens.lesson


class Lab:
    """The exercises for one seed. `run` runs the experiments that the answers need."""

    def __init__(self, seed: int = 0, run: Callable[[View], Screen] = Screen.run) -> None:
        self.seed, self.run = seed, run

    def items(self, lessons: Collection[str] = LESSONS) -> list[Item]:
        """Return the exercises, leaving out those that need a lesson which is not in `lessons`."""
        rng = np.random.default_rng(self.seed)
        every = [
            self._voting(int(rng.integers(2, 9)) / 20),
            _kappa(*(_noisy_answers(rng, errors) for errors in rng.permutation([2, 3]))),
            self._diversity(),
            self._ratio(),
            _wheel(rng),
            self._relaxation(),
            self._fooling(),
            self._shipping(),
            self._pruner(),
            self._sentence(),
        ]
        return [item for item in every if item.lesson is None or item.lesson in lessons]

    def _lesson(self, kind: type[L], option: str | None = None) -> L:
        return kind(option, self.seed, self.run)

    def _place(self, kind: type[Lesson], **controls: Any) -> LessonView:
        return LessonView.start(kind.id).replaced(seed=self.seed, guess=SKIP, **controls)

    def _voting(self, error: float) -> Item:
        def answer() -> str:
            one, few, most = map(self._lesson(Voting, "diabetes").error, (1, 21, 99))
            return (
                f"Two or three must err: 3 × {error}² × {1 - error:.2f} + {error}³ = "
                f"**{3 * error**2 * (1 - error) + error**3:.1%}**. Copies err together, on "
                f"**{error:.1%}**. The real trees give **{one:.1%}**, **{few:.1%}** and "
                f"**{most:.1%}**. More would hardly help: the rows that remain are those that most "
                "trees get wrong, and more trees of the same kind get them wrong too."
            )

        ask = (
            f"Three trees each err on {error:.0%} of the rows of a two-class problem. How often is "
            "their vote wrong if they err independently? And if they are copies of one tree? Now, "
            f"in {_name(Voting)}, choose Diabetes. What is the test error of 1, 21 and 99 trees? "
            "Would 1,000 help?"
        )
        return Item("Voting", ask, answer, self._place(Voting, option="diabetes", at=1))

    def _diversity(self) -> Item:
        def answer() -> str:
            sides = [self._lesson(Diversity, name).ensembles for name in Diversity.menu.options]
            bagging, rivals = sides[0][0], [rival for _, rival in sides]
            outcomes = (
                f"{each.name} {by_sign(gain(bagging.vote_error, each.vote_error), *_OUTCOMES)} "
                f"(**{each.vote_error:.1%}**, kappa **{each.kappa:.2f}**)"
                for each in rivals
            )
            by_kappa = [e.vote_error for e in sorted([bagging, *rivals], key=lambda e: e.kappa)]
            verdict = "On this seed it does, but it need not" if _rises(by_kappa) else "So no"
            return (
                f"Bagging errs on **{bagging.vote_error:.1%}**, with a kappa of "
                f"**{bagging.kappa:.2f}**. {', '.join(outcomes)}. {verdict}: the trees' own errors "
                "count too. And the diagram shows only pairs, while a vote depends on all at once."
            )

        ask = (
            f"In {_name(Diversity)}, try each rival. Which of their votes of 60 trees beat "
            "bagging's? Does a lower kappa always give a better vote?"
        )
        return Item("Diversity", ask, answer, self._place(Diversity))

    def _ratio(self) -> Item:
        def answer() -> str:
            chosen, random = self._lesson(Ratio), self._lesson(Ratio, "random")
            return (
                f"**{chosen.error(30):.1%}**, **{random.error(30):.1%}** and "
                f"**{chosen.error(100):.1%}**. The lowest point is picked by looking at the test "
                "rows, so its error is no longer a fair estimate for new data."
            )

        ask = (
            f"In {_name(Ratio)}, what is the test error of 30 trees chosen by EigCons, of 30 "
            "chosen at random, and of all 100? Why should you not report the curve's lowest point?"
        )
        return Item("Choosing", ask, answer, self._place(Ratio, at=30))

    def _relaxation(self) -> Item:
        def answer() -> str:
            solution = self._lesson(Relaxation, "sdp").solutions[8]
            found, bound = round(solution.objective, 2), round(solution.bounds["sdp"], 2)
            return (
                f"SDP's set has an objective of **{found:.2f}**, and no set can be below "
                f"**{bound:.2f}**. So it is at most **{found - bound:.2f}** above the best, and we "
                "know that without trying every set."
            )

        ask = (
            f"In {_name(Relaxation)}, keep 8 trees and choose SDP. From the bound and SDP's own "
            "set alone, how far can its objective be above the best set's?"
        )
        return Item("A bound", ask, answer, self._place(Relaxation, option="sdp", at=8))

    def _fooling(self) -> Item:
        def answer() -> str:
            claim, _, honest, fair = (
                change_text(each.gain / 100)
                for each in self._lesson(Pitfalls, "diabetes").measurements
            )
            return (
                f"**{claim}**, **{honest}** and **{fair}** points. Publish the last two, with "
                "their spread. The first was measured on the rows that made the choice."
            )

        ask = (
            f"In {_name(Pitfalls)}, choose Diabetes. How many points of error does keeping 30 of "
            "100 trees gain on the pruning rows, on the test rows of six splits, and against the "
            "fair baseline? Which would you publish?"
        )
        return Item("An honest report", ask, answer, self._place(Pitfalls, option="diabetes"))

    def _shipping(self) -> Item:
        def answer() -> str:
            lesson = self._lesson(Shipping)
            hard, first, _, refit, retrained = lesson.scores(5)
            closed = lesson.gap_closed(5, refit)
            share = "no gap, as there is none" if closed is None else f"**{closed:.0%}** of the gap"
            return (
                f"At 5 trees the Brier scores are **{hard:.3f}**, **{first:.3f}**, **{refit:.3f}** "
                f"and **{retrained:.3f}**, against **{lesson.full_score:.3f}** for all 100. The "
                f"refit closes {share}. {lesson.verdict(5)}. Retraining needs labelled rows, and "
                "a refit needs only the large forest and some rows."
            )

        ask = (
            f"In {_name(Shipping)}, keep 5 trees. What is the Brier score of the first 5 with hard "
            "votes, of the first 5 with soft votes, of the refit, and of the retrained forest? "
            "What share of the gap from the first 5 (soft) to all 100 does the refit of 5 close? "
            "Is it better than retraining, and when could you not retrain?"
        )
        return Item("A forest to ship", ask, answer, self._place(Shipping, at=5))

    @cached_property
    def _errors(self) -> dict[str, float]:
        """Return the test errors that the notebook prints once the student's pruner is right."""
        screen = self.run(View.of(data=DATA, seed=self.seed, methods=("eigcons",)))
        errors = {name: score for name, (score, _) in screen.baselines().items()}
        for pruner in (pruners.best_alone, pruners.hard_rows):
            scores = []
            for fold in screen.folds:
                votes = fold.votes("pruning")
                kept = Selection.of(pruner(votes.codes, votes.truth, KEPT))
                scores.append(fold.scores([kept], "test")[0, 0])
            errors[pruner.__name__] = float(np.mean(scores))
        return errors | {
            "eigcons": screen.outcome("eigcons", KEPT).score,
            "all": screen.full_score(),
        }

    def _pruner(self) -> Item:
        def answer() -> str:
            errors = self._errors
            return (
                f"```python\n{inspect.getsource(pruners.hard_rows)}```\n\n"
                f"With {KEPT} trees, Best alone errs on **{errors['best_alone']:.1%}**, Hard rows "
                f"on **{errors['hard_rows']:.1%}** and EigCons on **{errors['eigcons']:.1%}**, "
                f"against **{errors['all']:.1%}** for all 100. An easy row is won whoever is kept, "
                "so a tree earns its place on the hard ones. Gaps that are smaller than the spread "
                "between splits would take a study to settle."
            )

        ask = (
            "`best_alone` keeps the trees that are right most often. Write a second pruner, "
            "`hard_rows`, in which being right on a row earns a point for every tree that gets "
            "that row wrong. Guess which of the two wins, then compare them with EigCons."
        )
        return Item("Write a pruner", ask, answer, in_notebook=True)

    def _sentence(self) -> Item:
        def answer() -> str:
            own, full, fair = (self._errors[name] for name in ("hard_rows", "all", FAIR_LABEL))
            return (
                f"For example: “On {DATA}, over six splits, {KEPT} trees chosen by Hard rows err "
                f"on **{own:.1%}** of the test rows. That {gain_text(gain(full, own))} against the "
                f"100 that they came from (**{full:.1%}**), and {gain_text(gain(fair, own))} "
                f"against 100 trees trained on the pruning rows as well (**{fair:.1%}**).”"
            )

        ask = "Compare again, with the fair baseline. Write one honest sentence about your pruner."
        return Item("Report it", ask, answer, in_notebook=True)


_OUTCOMES = ("wins", "ties", "loses")


def _name(kind: type[Lesson]) -> str:
    return f"lesson {NUMBERS[kind.id]}"


def _rises(values: list[float]) -> bool:
    return values == sorted(values)


def _noisy_answers(rng: np.random.Generator, errors: int) -> str:
    wrong = rng.choice(len(_TRUTH), errors, replace=False)
    return "".join("ab"[(label == "b") != (row in wrong)] for row, label in enumerate(_TRUTH))


def _kappa(first: str, second: str) -> Item:
    ask = (
        f"On ten rows, the truth is `{_TRUTH}`. One tree says `{first}` and another `{second}`. "
        "Work out their point in the kappa-error diagram. Kappa is (agreement − chance "
        "agreement) / (1 − chance agreement)."
    )
    return Item("Kappa by hand", ask, partial(_kappa_answer, first, second))


def _kappa_answer(first: str, second: str) -> str:
    def same(one: str, other: str) -> float:
        return sum(map(str.__eq__, one, other)) / len(one)

    agree, a, b = same(first, second), first.count("a") / 10, second.count("a") / 10
    chance = a * b + (1 - a) * (1 - b)
    kappa = round(float(kappa_from(np.array(agree), np.array(chance))), 2) + 0
    errors = [1 - same(each, _TRUTH) for each in (first, second)]
    return (
        f"They agree on {agree:.1f} of the rows. The first says `a` on {a} and the second on {b}, "
        f"so chance agreement is {a} × {b} + {1 - a:.1f} × {1 - b:.1f} = {chance:.2f}. Kappa is "
        f"({agree:.1f} − {chance:.2f}) / (1 − {chance:.2f}) = **{kappa:.2f}**. They err on "
        f"{errors[0]:.0%} and {errors[1]:.0%}, so the mean error is **{np.mean(errors):.1%}**."
    )


def _wheel(rng: np.random.Generator) -> Item:
    tenths = [(7, 2, 1), (6, 3, 1), (5, 4, 1), (5, 3, 2)][rng.integers(4)]
    a, b, c = (each / 10 for each in tenths)
    products = [first * second for first, second in combinations((a, b, c), 2)]
    ask = (
        f"Three members have weights {a}, {b} and {c}. The roulette wheel draws a pair with a "
        "chance in proportion to the product of its weights. What is each pair's chance?"
    )
    answer = (
        f"The products are {', '.join(f'{each:.2f}' for each in products)}, and their sum is "
        f"{sum(products):.2f}: {', '.join(f'**{each / sum(products):.1%}**' for each in products)}."
    )
    return Item("The wheel by hand", ask, lambda: answer)
