"""Write the site's home page."""

from collections.abc import Collection
from html import escape

from ensviz._version import __version__
from ensviz.reports.site.settings import Site
from ensviz.teaching.lessons import LESSONS

# The file's name -> the word in the navigation, and what the page is for.
PAGES = {
    "lessons": ("Lessons", ""),
    "playground": ("Playground", "Watch trees vote on a plane, and follow a method step by step."),
    "prune": ("Prune", "Compare the methods on real data, at every size."),
    "paper": ("Paper", "See which published claims hold when they are run again."),
    "lab": ("Lab", "Exercises to print, and a notebook in which you write a pruner."),
    "glossary": ("Glossary", "Every term, in a sentence or two."),
}


def home(site: Site, pages: Collection[str]) -> str:
    """Return the home page's body, with a card for each lesson and each other page in `pages`."""
    lessons = "".join(
        _card(f"lessons.html?lesson={name}", each.title, each.task, f"Lesson {number}")
        for number, (name, each) in enumerate(LESSONS.items(), start=1)
        if name in site.lessons
    )
    others = "".join(_card(f"{name}.html", *PAGES[name]) for name in pages if name != "lessons")
    return (
        f"<div class='hero'><div><h1>{escape(site.title)}</h1><p>A hundred decision trees vote. "
        "How many can you throw away, and which? Make a guess, then drag the slider and see.</p>"
        "</div><img src='assets/logo.svg' alt=''></div>"
        + (f"<h2>Lessons</h2><div class='cards'>{lessons}</div>" if lessons else "")
        + f"<h2>Explore</h2><div class='cards'>{others}</div>"
        f"<p class='caption colophon'>Made with ensviz {__version__}. Everything here runs in "
        "your browser, and nothing is sent anywhere.</p>"
    )


def _card(link: str, title: str, text: str, kicker: str = "") -> str:
    above = f"<p class='kicker'>{kicker}</p>" if kicker else ""
    return f"<a class='card' href='{link}'>{above}<h3>{escape(title)}</h3><p>{escape(text)}</p></a>"
