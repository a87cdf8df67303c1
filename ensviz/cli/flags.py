"""Tools for declaring flags: groups that commands share, and help that quotes the real defaults."""

from collections.abc import Callable, Iterable, Mapping
from functools import wraps
from inspect import Parameter, signature
from typing import Annotated, Any

from typer import Option
from typer.core import TyperCommand, TyperOption

Command = Callable[..., None]


def flag(kind: Any, name: str, metavar: str | None, help: str) -> Any:
    """Return the annotation of an optional flag of type `kind`, which is None unless given."""
    return Annotated[kind | None, Option(name, metavar=metavar, help=help)]


def flag_group(parameter: str, flags: Mapping[str, Any]) -> Callable[[Command], Command]:
    """Return a decorator that adds `flags` to a command.

    The command declares one keyword-only `parameter` in their place, and receives in it a dict of
    the flags that the user gave.
    """

    def decorate(command: Command) -> Command:
        @wraps(command)
        def with_flags(**given: Any) -> None:
            values = {name: given.pop(name, None) for name in flags}
            used = {name: value for name, value in values.items() if value not in (None, [])}
            command(**given, **{parameter: used})

        own = [each for each in signature(command).parameters.values() if each.name != parameter]
        added = [
            Parameter(name, Parameter.KEYWORD_ONLY, default=None, annotation=kind)
            for name, kind in flags.items()
        ]
        vars(with_flags)["__signature__"] = signature(command).replace(parameters=own + added)
        return with_flags

    return decorate


def help_filled_from(values: Callable[[], Mapping[str, Any]]) -> type[TyperCommand]:
    """Return a command class that fills the `{placeholders}` in its flags' help from `values()`.

    Defaults and choices are defined in modules that are slow to import. `values` imports them, and
    is called only when this command's own help is shown, so that `ensviz --help` stays quick.
    """

    class FilledHelpCommand(TyperCommand):
        def format_help(self, ctx: Any, formatter: Any) -> None:
            found = values()
            for each in self.params:
                if isinstance(each, TyperOption) and each.help:
                    each.help = each.help.format_map(found)
            super().format_help(ctx, formatter)

    return FilledHelpCommand


def alternatives(names: Iterable[str]) -> str:
    """Join two or more names as "a, b or c"."""
    *first, last = names
    return f"{', '.join(first)} or {last}"
