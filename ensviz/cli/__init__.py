"""The `ensviz` command: one file a subcommand. Each imports what it needs when it runs."""

import sys

import typer

from ensviz.cli.inspect import inspect
from ensviz.cli.predict import predict
from ensviz.cli.run import methods, run
from ensviz.cli.serve import serve
from ensviz.cli.study import reproduce, study
from ensviz.errors import InputError

app = typer.Typer(
    help="See ensemble pruning. With no command, serves the dashboard.",
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
app.callback(invoke_without_command=True)(serve)
app.command()(serve)
app.command()(run)
app.command()(inspect)
app.command()(methods)
app.command()(predict)
app.command()(study)
app.command()(reproduce)


def main() -> None:
    """Run the command line. A user's mistake is one line on standard error."""
    try:
        app()
    except InputError as error:
        print(f"ensviz: {error}", file=sys.stderr)
        sys.exit(2)
