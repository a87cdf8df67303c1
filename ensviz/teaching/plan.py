"""List the views of the 50-minute plan, which docs/teaching.md links to and `--warm` computes."""

_PATHS = (
    "playground?view=vote&step=100",
    "playground?view=vote&step=100&shape=xor",
    "lessons?lesson=voting",
    "lessons?lesson=voting&option=diabetes&guess=skip",
    "lessons?lesson=diversity",
    "lessons?lesson=diversity&option=extra-trees&guess=skip",
    "lessons?lesson=ratio",
    "lessons?lesson=ratio&option=random&guess=skip",
    "playground?view=eigcons",
    "lessons?lesson=weights",
    "lessons?lesson=weights&option=eigcons&at=10&guess=skip",
    "lessons?lesson=relaxation",
    "lessons?lesson=relaxation&option=sdp&guess=skip",
    "lessons?lesson=fooling",
    "lessons?lesson=fooling&option=diabetes&guess=skip",
    "lessons?lesson=shipping",
    "lessons?lesson=shipping&option=vehicle&guess=skip",
    "lessons?lesson=shipping&option=tic-tac-toe&guess=skip",
    "?data=tic-tac-toe",
)
# Each is a page's path and query, in the order of the class, and opens in large type.
PLAN_LINKS = tuple(f"/{path}&present=1" for path in _PATHS)
