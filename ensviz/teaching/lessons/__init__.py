"""Provide seven short lessons, each in its own module.

To add one, subclass `lesson.Lesson` and list the class in LESSONS below.
"""

from ensviz.teaching.lessons.diversity import Diversity
from ensviz.teaching.lessons.lesson import Lesson
from ensviz.teaching.lessons.pitfalls import Pitfalls
from ensviz.teaching.lessons.ratio import Ratio
from ensviz.teaching.lessons.relaxation import Relaxation
from ensviz.teaching.lessons.shipping import Shipping
from ensviz.teaching.lessons.voting import Voting
from ensviz.teaching.lessons.weights import Weights

LESSONS: dict[str, type[Lesson]] = {
    lesson.id: lesson
    for lesson in (Voting, Diversity, Ratio, Weights, Relaxation, Pitfalls, Shipping)
}
NUMBERS = {name: number for number, name in enumerate(LESSONS, start=1)}
