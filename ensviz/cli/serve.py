"""The `ensviz serve` command, which starts the dashboard. `ensviz` alone does the same."""

from typing import Annotated

from typer import Context, Option

from ensviz._utils.errors import InputError
from ensviz.cli.plugins import Plugins, load_plugins
from ensviz.cli.reading import Reading

_LOCAL_ADDRESS = "127.0.0.1"


def serve(
    context: Context,
    port: Annotated[
        int | None,
        Option(
            min=1, max=65535, metavar="N", help="The port. Default: the first free one from 8501."
        ),
    ] = None,
    address: Annotated[
        str | None,
        Option(metavar="A", help=f"The address to listen on. Default: {_LOCAL_ADDRESS}."),
    ] = None,
    classroom: Annotated[
        bool,
        Option("--classroom", help="Listen on every address, and limit each visitor's work."),
    ] = False,
    passcode: Annotated[
        str | None,
        Option(metavar="TEXT", help="Ask visitors for this passcode. Default: $ENSVIZ_PASSCODE."),
    ] = None,
    browser: Annotated[bool, Option(help="Open the page in a browser.")] = True,
    warm: Annotated[
        bool, Option("--warm", help="Compute every view of the teaching plan in advance.")
    ] = False,
    plugin: Plugins = None,
    data: Annotated[
        str | None, Option(metavar="FILE", help="Start with this file as the data set.")
    ] = None,
    model: Annotated[
        str | None,
        Option(
            metavar="FILE",
            help="Shrink this fitted ensemble on the rows of --data. It is a file of skops, "
            "LightGBM or XGBoost, or a joblib or pickle file that you trust.",
        ),
    ] = None,
    trust: Annotated[
        list[str] | None, Option(metavar="TYPE", help="Let a skops file build this type.")
    ] = None,
    *,
    reading: Reading,
) -> None:
    """Serve the dashboard."""
    if context.invoked_subcommand is not None:
        if port or address or classroom or warm or plugin or data or model or trust or reading:
            raise InputError(f"Put the options after the command: {context.invoked_subcommand} ...")
        return
    if context.parent is not None:  # --passcode and --no-browser may also come before `serve`
        earlier = context.parent.params["passcode"]
        if passcode is not None and earlier not in (None, passcode):
            raise InputError("There are two different passcodes: give one.")
        passcode = earlier if passcode is None else passcode
        browser = browser and context.parent.params["browser"]
    if passcode == "":
        raise InputError("The passcode is empty: give one, or leave the option out.")
    if data is None and (model or reading):
        raise InputError("--model and the options for reading a file need --data FILE.")
    load_plugins(plugin)

    from ensviz.dashboard.server.launch import launch
    from ensviz.dashboard.server.web import serve

    launch.classroom, launch.passcode, launch.warms_plan = classroom, passcode, warm
    if data is not None:
        from ensviz.dashboard.served import read_served
        from ensviz.dashboard.server.policy import CLASSROOM, Policy, server

        served = server.served = read_served(data, model, trust or (), **reading)
        policy = CLASSROOM if classroom else Policy()
        policy.check(served.view.experiment, served.dataset)
    serve(address or ("0.0.0.0" if classroom else _LOCAL_ADDRESS), port, browser)
