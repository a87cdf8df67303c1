"""Escape the user's own text, such as column names, so that it is shown and never interpreted.

There is one function for each place in which such text is written.
"""

import html
import re


def for_markdown(text: object) -> str:
    """Escape text for Streamlit's labels and messages, which render links, images and maths."""
    # Streamlit looks for bare addresses, :shortcodes: and arrows such as -> after it has removed
    # backslashes. So those are broken up with an invisible character, the word joiner.
    found_later = r"(?i)(:(?=\S)|@|(?<=www)(?=\.)|[-<>~](?=[-=>]))"
    plain = re.sub(found_later, "\\1\u2060", str(text))
    return re.sub(r"([!-/:-@\[-`{-~])", r"\\\1", " ".join(plain.splitlines()).strip())


def for_plotly(text: object) -> str:
    """Escape text for Plotly's titles, legends and hover text, which render tags and %{...}."""
    return html.escape(str(text), quote=False).replace("%{", "%&#123;").replace("$", "&#36;")


def for_spreadsheet(text: object) -> str:
    """Escape a CSV cell with a leading apostrophe if a spreadsheet would run it as a formula."""
    cell = str(text)
    is_number = re.fullmatch(r"[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d+)?", cell)
    starts_formula = cell.lstrip().startswith(("=", "+", "-", "@")) or cell[:1] in ("\t", "\r")
    return f"'{cell}" if starts_formula and not is_number and len(cell) > 1 else cell
