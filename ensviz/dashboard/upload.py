"""Receive a visitor's file, and draw the controls that say how to read it."""

from collections.abc import Mapping
from typing import Any

import pandas as pd
import streamlit as st

from ensviz._utils.escape import for_markdown
from ensviz.dashboard import state
from ensviz.dashboard.page_state import bind
from ensviz.dashboard.reading import (
    CONTROLS,
    Reading,
    column_choices,
    column_rows,
    with_control_names,
)
from ensviz.dashboard.server import streamlit_internals
from ensviz.dashboard.server.policy import server
from ensviz.experiment.viewing.links import UPLOAD
from ensviz.reports.origin import Origin
from ensviz.tables import DELIMITERS, RawTable

_ENCODINGS = ("utf-8", "utf-16", "cp1252", "cp1250", "cp1251", "gb18030", "shift_jis")
_MISSING_MARKS = ("NA", "-999", "-1", "unknown")
_CUTS_OFFERED = (2, 3, 4, 5)
_LATEST, _IN_USE = state.READING, state.READING_IN_USE
# These session keys hold counters that are part of two widgets' keys, so that adding one resets the
# widget.
_UPLOADERS, _EDITORS = "uploaders", "editors"
_NAMES_FILES = "names-files"  # the session key of the latest C4.5 .names file, by its stem


def uploader() -> None:
    """Draw the file uploader, with the formats and limits that apply."""
    most = server.policy.upload
    key = f"upload-{st.session_state.get(_UPLOADERS, 0)}"
    st.file_uploader(
        "Your own data, or a table of your members' predictions",
        key=key,
        on_change=_receive,
        args=(key,),
        max_upload_size=most.megabytes,
        help="No other visitor can see your file, and it is never part of a link. It is held in "
        "the server's memory for up to half an hour after you close this tab.",
    )
    st.caption(
        "CSV, TSV, Excel, ARFF, KEEL, Orange, LIBSVM, Parquet, or C4.5's .data and then its "
        f".names, with up to {most.rows:,} rows, "
        f"{most.columns:,} columns, {most.cells // 10**6:,} million cells and "
        f"{most.classes:,} classes."
    )


def _receive(key: str) -> None:
    """Move the file into the session and reset the uploader, which forgets it on a page change."""
    file = st.session_state[key]
    if file is None:
        return
    st.session_state[_LATEST] = _with_file(file.name, file.getvalue())
    _reset_widget(_UPLOADERS)
    _reset_widget(_EDITORS)
    streamlit_internals.release_upload(file)


def _with_file(name: str, content: bytes) -> Reading:
    """Return the reading of a new file. Pair C4.5's .data and .names by stem, in either order."""
    latest, stem = st.session_state.get(_LATEST), name.partition(".")[0]
    if ".names" not in name.lower():
        return Reading(
            name, content, names_file=st.session_state.get(_NAMES_FILES, {}).get(stem, b"")
        )
    st.session_state[_NAMES_FILES] = {stem: content}
    if latest is not None and latest.content and latest.name.partition(".")[0] == stem:
        return Reading(latest.name, latest.content, names_file=content)
    return Reading(
        name, b"", problem=f"This names the columns: now upload {stem}.data, for the rows."
    )


def has_problem() -> bool:
    """Return whether the latest file or options failed, so that earlier data are still in use."""
    reading = st.session_state.get(_LATEST)
    return reading is not None and bool(reading.problem)


def read_pending() -> None:
    """Read the file if it or its options are new. Call this inside `widgets.scheduled_job`.

    If reading fails, the current data set and settings stay as they are.
    """
    reading = st.session_state.get(_LATEST)
    if reading is None or not reading.is_unread:
        return
    server.scheduler.claim()
    reading = reading.read(server.policy.upload)
    if reading.dataset is not None:
        state.use_upload(reading.dataset, Origin(reading.name, reading.options))
        st.session_state[_IN_USE] = reading
    st.session_state[_LATEST] = reading


def drop_failure() -> None:
    """Discard a failed attempt to read a file, and go back to the reading that is in use."""
    st.session_state[_LATEST] = st.session_state.get(_IN_USE)
    _reset_widget(_EDITORS)


def _reset_widget(widget: str) -> None:
    st.session_state[widget] = st.session_state.get(widget, 0) + 1


def controls() -> None:
    """Draw the reading options of the file in use, or of a file that could not be read."""
    reading: Reading | None = st.session_state.get(_LATEST)
    if reading is None or not (reading.problem or state.main.view.experiment.data == UPLOAD):
        return
    with st.container(border=True):
        # The containers are always made, or a message that comes and goes would close the sections
        # below it. The message comes first, so that on a phone it is right under the uploader.
        problem = st.container()
        st.markdown(f"**How to read {for_markdown(reading.name)}**")
        choices, listing = st.container(horizontal=True), st.container()
        with choices:
            _main_choices(reading)
        with problem:
            for sentence in reading.lost_choices:
                st.warning(for_markdown(with_control_names(sentence)))
            if reading.problem:
                _problem(reading)
        if reading.raw is not None:
            columns = listing.expander(CONTROLS["columns"], key="columns", on_change="rerun")
            if columns.open:
                with columns:
                    _columns(reading, reading.raw)
        unparsed = reading.raw is None or len(reading.raw.columns) == 1
        with st.expander("Reading options", expanded=unparsed):
            _format(reading)


def _change(**changes: Any) -> None:
    st.session_state[_LATEST] = st.session_state[_LATEST].changed(**changes)
    # The editor keeps its edits by position, so they must not outlive any other change.
    if "columns" not in changes:
        _reset_widget(_EDITORS)


def _bound(name: str, value: Any) -> dict[str, Any]:
    """Return the keyword arguments that tie a widget to a reading option."""
    return bind(f"reading-{name}", value, lambda new: _change(**{name: new}))


def _problem(reading: Reading) -> None:
    unchanged = "Your data and settings stay as they were."
    has_answers = reading.continuous or reading.candidates or reading.unnamed_classes
    is_question = has_answers or not reading.content
    alert = st.warning if is_question else st.error
    alert(f"{for_markdown(with_control_names(reading.problem))} {unchanged}")
    with st.container(horizontal=True):
        for name in reading.candidates:
            st.button(f"Predict {for_markdown(name)}", on_click=_change, kwargs={"target": name})
        for label in reading.unnamed_classes:
            choice = {"probability_of": label}
            st.button(f"Probability of {for_markdown(label)}", on_click=_change, kwargs=choice)
        for count in _CUTS_OFFERED if reading.continuous else ():
            st.button(
                f"Cut into {count} classes",
                help="Ranges that hold about as many rows each.",
                on_click=_change,
                kwargs={"cut": count},
            )
        if reading.continuous and reading.target_has_few_values:
            nominal = (*reading.options.nominal, reading.target)
            st.button("Each number is a class", on_click=_change, kwargs={"nominal": nominal})
        in_use = st.session_state.get(_IN_USE)
        same_file = in_use is not None and in_use.content is reading.content
        st.button("Undo" if same_file else "Discard this file", on_click=drop_failure)


def _main_choices(reading: Reading) -> None:
    raw, options = reading.raw, reading.options
    if len(reading.sheets) > 1:
        sheet = options.sheet or (raw and raw.sheet)
        st.selectbox(CONTROLS["sheet"], reading.sheets, width=220, **_bound("sheet", sheet))
    if raw is None:
        return
    names = [column.name for column in raw.columns]
    is_guess = reading.target and reading.guess is not None and not reading.guess.is_sure
    label = CONTROLS["target"] + (" (our guess)" if is_guess else "")
    index = None if reading.target is None else 0  # with an index, the box cannot be cleared
    st.selectbox(label, names, index, width=260, **_bound("target", reading.target))
    st.segmented_control(
        CONTROLS["votes"],
        [False, True],
        format_func=lambda votes: "Members' predictions" if votes else "Features",
        required=True,
        help="Predictions from any tool, a column a member, are pruned with no training.",
        **_bound("votes", options.votes),
    )
    if classes := reading.probability_classes:
        st.selectbox(
            CONTROLS["probability-of"],
            classes,
            None,
            placeholder="Guessed",
            help="The class whose probability each member's column holds.",
            width=170,
            **_bound("probability_of", options.probability_of),
        )
    with st.container(horizontal=True, vertical_alignment="bottom", width="content"):
        _group(reading, names)
    target = raw.find(reading.target) if reading.target else None
    measured = target is not None and target.kind == "numeric" and not options.votes
    data = reading.dataset
    binary = data is not None and not data.is_regression and len(data.classes) == 2
    if options.regression or (measured and not binary):
        why = "A regression can be compressed to a budget. Pruning by votes needs classes."
        st.toggle(CONTROLS["regression"], help=why, **_bound("regression", options.regression))
    if options.cut or (measured and not binary):
        most = raw.limits.classes
        cut = _bound("cut", options.cut)
        st.number_input(CONTROLS["cut"], 2, most, None, placeholder="No", width=160, **cut)


def _group(reading: Reading, names: list[str]) -> None:
    st.selectbox(
        CONTROLS["group"],
        [name for name in names if name != reading.target],
        None,
        placeholder="No groups",
        help="Rows that share this column's value, such as one patient's, stay in one part of "
        "every split. The column is not used as a feature.",
        width=200,
        **_bound("group", reading.options.group),
    )
    if (suggested := reading.suggested_group) is not None:
        st.button(
            f"Keep together by {for_markdown(suggested)}",
            icon=":material/lightbulb:",
            help="This column looks like an identifier that repeats.",
            on_click=_change,
            kwargs={"group": suggested},
        )


def _columns(reading: Reading, raw: RawTable) -> None:
    rows = column_rows(raw, reading.options)
    listed = [row for row in rows if row["Column"] not in (reading.target, reading.options.group)]
    key = f"columns-{st.session_state.get(_EDITORS, 0)}"

    def edited() -> None:
        for place, cells in st.session_state[key]["edited_rows"].items():
            listed[int(place)].update(cells)
        _change(**column_choices(raw, rows))

    kinds = st.column_config.SelectboxColumn(options=["numeric", "nominal"], required=True)
    st.data_editor(
        pd.DataFrame(listed),
        hide_index=True,
        disabled=["Column", "Seems to be"],
        column_config={"Type": kinds},
        key=key,
        on_change=edited,
    )
    st.caption("Double-click a type to change it. A nominal column holds categories with no order.")


def _format(reading: Reading) -> None:
    options = reading.options

    def menu(name: str, choices: Mapping[Any, str], free: bool = False) -> None:
        value = getattr(options, name)
        choices = choices if value in (None, *choices) else {**choices, value: value}
        st.selectbox(
            CONTROLS[name.replace("_", "-")],
            list(choices),
            None,
            lambda each: choices.get(each, each),
            placeholder="Guessed",
            accept_new_options=free,
            width=170,
            **_bound(name, value),
        )

    with st.container(horizontal=True, vertical_alignment="bottom"):
        if not reading.sheets and reading.name.lower().endswith((".xlsx", ".xls", ".ods")):
            menu("sheet", {}, free=True)
        menu("delimiter", {m: n.capitalize() for n, m in DELIMITERS.items()}, True)
        menu("decimal", {".": "Point", ",": "Comma"})
        menu("header", {True: "First row", False: "None"})
        skip = _bound("skip", options.skip)
        st.number_input(CONTROLS["skip"], 0, None, None, placeholder="Guessed", width=170, **skip)
        menu("day_first", {True: "Day first", False: "Month first"})
        menu("encoding", {name: name for name in _ENCODINGS}, free=True)
        st.multiselect(
            CONTROLS["missing"],
            list(dict.fromkeys([*_MISSING_MARKS, *options.missing])),
            placeholder="Empty or ?",
            accept_new_options=True,
            select_all=False,
            help="Further marks of a missing value, in any column. Type your own.",
            width=220,
            **_bound("missing", list(options.missing)),
        )
        why = "Keep labels apart that differ only in letter case."
        st.toggle(CONTROLS["keep-case"], help=why, **_bound("keep_case", options.keep_case))
