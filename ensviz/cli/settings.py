"""The dashboard's settings as flags, declared once for `ensviz run` and `ensviz study`."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from ensviz.cli.flags import Command, alternatives, flag, flag_group

if TYPE_CHECKING:
    from ensviz.experiment import View

Settings = dict[str, Any]  # the flags that were given, under their names in the dashboard's URL

# For each setting: its type, its flag, the word for its value, and what it does. The help adds the
# choices and the default, which `settings_help` reads from the fields of View.
_FLAGS = {
    "methods": (list[str], "--method", "ID", "A method from `ensviz methods`. Repeat for each."),
    "members": (int, "--members", "N", "How many members to train."),
    "ratio": (float, "--ratio", "R", "The fraction of the members to keep."),
    "seed": (int, "--seed", "N", "The seed for splitting, training and pruning."),
    "ensemble": (str, "--ensemble", "ID", "The kind of ensemble."),
    "learner": (str, "--learner", "ID", "The base learner."),
    "depth": (int, "--depth", "N", "The trees' maximum depth. Without it, they grow in full."),
    "metric": (str, "--metric", "ID", "The score to report."),
    "tolerance": (
        float,
        "--tolerance",
        "LOSS",
        "The loss that the recommended size may cost, in the metric's units: 0.01 is one point.",
    ),
    "vote": (str, "--vote", "ID", "Whether members vote with labels (hard) or probabilities."),
    "fair": (
        bool,
        "--fair",
        None,
        "Add the fair baseline: a second full ensemble, trained on the pruning rows too.",
    ),
    "mode": (str, "--mode", "ID", "The main screen's mode. It can change the other defaults."),
    "splits": (str, "--splits", "ID", "With six splits, each third of the rows takes each role."),
    "shares": (str, "--shares", "A:B:C", "The proportions of training, pruning and test rows."),
    "prune_on": (str, "--prune-on", "ID", "The rows on which the members are chosen."),
    "solver": (str, "--solver", "ID", "How EigCons solves its problem."),
    "auto_size": (bool, "--auto-size", None, "Also report the size that each method would choose."),
}
# A study has a fixed protocol, so it does not offer these.
SINGLE_RUN_SETTINGS = ("mode", "splits", "shares", "prune_on", "solver", "auto_size", "tolerance")


def settings_flags(without: tuple[str, ...] = ()) -> Callable[[Command], Command]:
    """Return a decorator that adds these flags to a command, which receives them in `settings`."""
    flags = {
        name: flag(kind, option, metavar, f"{about} {{{name}}}")
        for name, (kind, option, metavar, about) in _FLAGS.items()
        if name not in without
    }
    return flag_group("settings", flags)


def settings_help() -> dict[str, str]:
    """Return, for each setting, the sentences of its help that give its choices and its default."""
    from ensviz.experiment import Experiment, View
    from ensviz.pruning.metrics import METRICS
    from ensviz.training.learners import LEARNERS
    from ensviz.training.spec import KINDS

    choices = {**Experiment.CHOICES, **View.CHOICES, "ensemble": KINDS, "learner": LEARNERS}
    choices["metric"] = {name: View.CHOICES["metric"][name] for name in METRICS}
    defaults, sentences = view_from_flags({}).flat(), dict.fromkeys(_FLAGS, "")
    for name in _FLAGS:
        default = defaults[name]
        if name in choices:
            sentences[name] = f"Choose {alternatives(choices[name])}. "
        if isinstance(default, tuple):
            default = View.SEPARATORS.get(name, ", ").join(map(str, default))
        if default is not None and default is not False:
            sentences[name] += f"Default: {default}."
    return sentences


def view_from_flags(settings: Settings, **more: Any) -> "View":
    """Return the View that the flags describe.

    Unlike the dashboard, a command trains the fair baseline only when it is asked to.
    """
    from ensviz.experiment.viewing.view import View, read_shares

    if "shares" in settings:
        more["shares"] = read_shares(settings["shares"])
    return View.of(**{"fair": False, **settings, **more})
