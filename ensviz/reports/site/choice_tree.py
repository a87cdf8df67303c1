"""Represent an interactive page as a tree of choices, with one data file at each leaf.

Each level of the tree is a URL parameter. Python computes all the text and figures in advance. The
browser only follows the parameters down the tree, and loads the file of the leaf that it reaches.
"""

import base64
import gzip
import hashlib
import json
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from html import escape
from typing import Any, NamedTuple

from ensviz.figures.scene import Scene


class Pick(NamedTuple):
    """One step down the tree: a value of a URL parameter, with its label in the control."""

    parameter: str
    value: str
    label: str
    default: bool = False  # if no option is marked as the default, the first is used
    alias: str = ""  # another value that a link may give for this one


@dataclass(frozen=True, eq=False)
class LinkedScene:
    """A scene, with the URL parameters that its slider and menus are tied to."""

    scene: Scene
    value: int | None = None  # where its slider starts
    slider: str = ""  # the slider's parameter
    marks: Sequence[float] = ()  # its value at each step, if not the slider's own value
    menu: str = ""  # the parameter of the scene's menu
    panel_menu: str = ""

    def packed(self) -> dict[str, Any]:
        """Return the scene and its parameters as data that JSON can store."""
        scene = self.scene
        marks = self.marks or (scene.slider.values if scene.slider else ())
        return vars(self) | {"scene": vars(scene.pack()), "marks": list(marks)}


class DataFile(NamedTuple):
    """A script that holds one leaf's HTML and figures, named by a hash of its contents."""

    name: str
    script: bytes

    @classmethod
    def of(cls, html: str, *scenes: LinkedScene) -> "DataFile":
        """Pack `html`, which has one FIGURE placeholder for each scene, together with the scenes.

        The file is a script because a page that is opened from disk may not use `fetch`.
        """
        content = json.dumps({"html": html, "figures": [each.packed() for each in scenes]})
        zipped = gzip.compress(content.encode(), compresslevel=6, mtime=0)
        name = hashlib.blake2b(zipped, digest_size=8).hexdigest()
        return cls(name, f'ensvizData("{name}","{base64.b64encode(zipped).decode()}")\n'.encode())

    @property
    def path(self) -> str:
        """Return the file's path within the site."""
        return f"data/{self.name}.js"


@dataclass(frozen=True)
class Leaf:
    """One state of a page: the choices that lead to it, and the file that holds its contents."""

    page: str
    picks: Sequence[Pick]
    file: DataFile
    texts: Mapping[str, str] = field(default_factory=dict)  # needed without loading the file


FIGURE = "<div data-figure></div>"


def control(parameter: str, label: str, kind: str = "pills") -> str:
    """Return the element that the browser fills with a parameter's options.

    `kind` is "pills", "tabs" or "select".
    """
    return (
        f'<div class="control {kind}" data-control="{escape(parameter)}" role="group" '
        f'aria-label="{escape(label)}"></div>'
    )


def button(words: str, changes: Mapping[str, object], kind: str = "") -> str:
    """Return a button that sets the URL parameters in `changes`. None restores a default."""
    return (
        f'<button class="action {kind}" data-set="{escape(json.dumps(changes))}">'
        f"{escape(words)}</button>"
    )


def tree(leaves: Iterable[Leaf]) -> dict[str, Any]:
    """Nest a page's leaves by their choices, as data that JSON can store.

    A node's options are a list, because JavaScript would reorder an object's numeric keys.
    """
    root: dict[str, Any] = {}
    for leaf in leaves:
        node = root
        for parameter, value, label, default, alias in leaf.picks:
            options = node.setdefault("options", [])
            node["parameter"] = parameter
            if default or not options:
                node["default"] = value
            if all(each["value"] != value for each in options):
                options.append(
                    {"value": value, "label": label} | ({"alias": alias} if alias else {})
                )
            node = next(each for each in options if each["value"] == value)
        node.update(leaf.texts, file=leaf.file.name)
    return root
