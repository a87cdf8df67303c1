"""The `ensviz` command, with one module per subcommand.

A subcommand imports the rest of ensviz inside its function, so that `ensviz --help` does not wait
for pandas or scikit-learn. To add one, write its module and register it below.
"""

import sys
from contextlib import suppress

import typer

from ensviz._utils.errors import InputError
from ensviz.cli.compress import compress
from ensviz.cli.flags import flag_group, help_filled_from
from ensviz.cli.inspect import inspect
from ensviz.cli.predict import predict
from ensviz.cli.publish import publish, publish_help
from ensviz.cli.reading import reading_flags
from ensviz.cli.reproduce import reproduce, reproduce_help
from ensviz.cli.run import methods, run
from ensviz.cli.serve import serve
from ensviz.cli.settings import settings_help
from ensviz.cli.streams import safe_streams
from ensviz.cli.study import study, study_help

app = typer.Typer(
    help="See ensemble pruning. With no command, this serves the dashboard.",
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
app.callback(invoke_without_command=True)(flag_group("reading", {})(serve))
app.command()(reading_flags()(serve))
app.command(cls=help_filled_from(settings_help))(run)
app.command()(inspect)
app.command()(methods)
app.command()(predict)
app.command()(compress)
app.command(cls=help_filled_from(study_help))(study)
app.command(cls=help_filled_from(reproduce_help))(reproduce)
app.command(cls=help_filled_from(publish_help))(publish)


def main() -> None:
    """Run the command line. A user's mistake prints one line on standard error, with status 2."""
    with safe_streams():
        try:
            sys.exit(_run())
        except InputError as error:
            _fail(str(error))
        except typer.TyperException as error:
            _fail(error.format_message())
        except BrokenPipeError:  # the program reading our output, such as `head`, has closed it
            sys.exit(1)
        except OSError as error:
            name = "" if error.filename is None else f"{error.filename}: "
            _fail(f"{name}{error.strerror or error}.")
        except MemoryError:
            _fail("There is not enough memory: use fewer rows or members.")
        except KeyboardInterrupt:
            sys.exit(130)


def _run() -> int:
    try:
        return int(app(prog_name="ensviz", standalone_mode=False) or 0)
    finally:
        sys.stdout.flush()  # buffered output may meet a full disk only now


def _fail(message: str) -> None:
    with suppress(OSError):  # standard error may be on a full disk, and then only the status tells
        try:
            print("ensviz:", *message.splitlines(), file=sys.stderr)
        finally:
            sys.stderr.flush()
    sys.exit(2)
