"""The `--plugin FILE.py` flag, which runs a file that registers the user's own pruning methods."""

import sys
from collections.abc import Iterable
from pathlib import Path
from types import ModuleType
from typing import Annotated

import typer

from ensviz._utils.errors import InputError

Plugins = Annotated[
    list[Path] | None,
    typer.Option(
        "--plugin",
        metavar="FILE.py",
        help="Run this Python file first, so that it can register a method. Repeatable.",
    ),
]


def load_plugins(paths: Iterable[Path] | None) -> None:
    """Run each plugin file. Raise InputError if one cannot be read, or if it fails."""
    for path in paths or ():
        _run(Path(path))


def _run(path: Path) -> None:
    from ensviz.pruning.custom import describe_failure

    try:
        code = compile(path.read_bytes(), path.resolve(), "exec", dont_inherit=True)
    except OSError as error:
        raise InputError(f"Cannot read the plugin {path}: {error.strerror}.") from None
    except (SyntaxError, ValueError) as error:
        raise InputError(f"The plugin {path} is not valid Python: {error}.") from None
    module = ModuleType("ensviz_plugin")
    module.__file__ = code.co_filename
    # The module is in sys.modules only while it runs. cloudpickle then sends its functions to
    # workers by value, so other processes and machines do not need the file.
    sys.modules[module.__name__] = module
    try:
        exec(code, vars(module))
    except Exception as error:
        raise InputError(f"The plugin {path} {describe_failure(error)}") from error
    finally:
        del sys.modules[module.__name__]
