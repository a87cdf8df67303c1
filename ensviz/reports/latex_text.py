"""Escape any text for LaTeX, so that every engine can set it with no package or extra font."""

import unicodedata

_GREEK = (
    "alpha beta gamma delta varepsilon zeta eta theta iota kappa lambda mu nu xi o pi rho varsigma "
    "sigma tau upsilon varphi chi psi omega"
)
_GREEK_CAPITALS = (
    "A B Gamma Delta E Z H Theta I K Lambda M N Xi O Pi P Sigma Sigma T Upsilon Phi X Psi Omega"
)
# Greek comes from the maths fonts. Letters that look Latin have no command there.
_MATHS = {
    chr(code): f"\\{name}" if len(name) > 1 else rf"\mathrm{{{name}}}"
    for first, names in ((0x3B1, _GREEK), (0x391, _GREEK_CAPITALS))
    for code, name in enumerate(names.split(), first)
} | {"±": r"\pm", "−": "-", "×": r"\times", "⊕": r"\oplus", "⊙": r"\odot", "⊖": r"\ominus"}
_MATHS_ACCENTS = {"\u0301": "acute", "\u0308": "ddot"}
# Cyrillic comes from the AMS font wncyr. These are its letters, by their slot in that font.
_CYRILLIC = {
    letter: place
    for first, letters in (
        (0, "ЊЉЏЭІЄЂЋњљџэієђћЮЖЙЁѴѲЅЯюжйёѵѳѕя"),
        (65, "АБЦДЕФГХИЈКЛМНОПЧРСТУВЩШЫЗ"),
        (94, "ЬЪ"),
        (97, "абцдефгхијклмнопчрстувщшыз"),
        (125, "№ьъ"),
    )
    for place, letter in enumerate(letters, first)
}
_CYRILLIC_ACCENTS, _DOTLESS_I = {"\u0308": 32, "\u0306": 36, "\u0301": 38}, 61
_IN_CYRILLIC = r"\usefont{U}{wncy}{m}{n}"
_ACCENTS = dict(
    zip("\u0300\u0301\u0302\u0303\u0304\u0306\u0307\u0308\u030a\u030b\u030c\u0323\u0326\u0327",
        "`'^~=u.\"rHvdcc", strict=True)
)  # fmt: skip
_NAMED = {"\\": "textbackslash", "~": "textasciitilde", "^": "textasciicircum", "|": "textbar"}
_NAMED |= {"<": "textless", ">": "textgreater", "–": "textendash", "—": "textemdash"}
_NAMED |= {"ß": "ss", "æ": "ae", "Æ": "AE", "œ": "oe", "Œ": "OE", "ø": "o", "Ø": "O", "ł": "l"}
_NAMED |= {"Ł": "L", "ı": "i"}
_SPELLINGS = {
    "[": "{[}",  # after a line break, a bracket would be read as a length
    "*": "{*}",  # and a star as part of the break
    **dict(zip("‘’“”", ("`", "'", "``", "''"), strict=True)),
    **{mark: "\\" + mark for mark in "&%$#_{}"},
    **{mark: f"\\{name}{{}}" for mark, name in _NAMED.items()},
    **{mark: f"${source}$" for mark, source in _MATHS.items()},
    **{letter: rf"{{{_IN_CYRILLIC}\char{place}}}" for letter, place in _CYRILLIC.items()},
}
# Widths in points at a size of 8, rounded up.
_WIDTHS = {
    character: points
    for characters, points in (
        (".,:;!'il", 2.4),
        (" -()fjrst", 3.4),
        ("0123456789/acegoz", 4.3),
        ("bdhknpquvxy_", 4.8),
        ("%mwABCDEFGHIJKLNOPQRSTUVXYZ+±−⊕⊙⊖", 7.1),
    )
    for character in characters
}


def for_latex(text: object) -> str:
    """Return LaTeX source that prints `text` as it is."""
    return "".join(map(_character, unicodedata.normalize("NFC", str(text))))


def width(text: str) -> float:
    """Return an upper bound on the printed width of `text`, in points at a font size of 8."""
    return sum(_WIDTHS.get(each, 38 if "Umathcode" in _character(each) else 9.6) for each in text)


def font_declarations(source: str) -> str:
    """Return the font declarations that must come before `source`, or "" if it needs none.

    Unlike a package, they may stand inside the document.
    """
    declared = r"\DeclareFontFamily{U}{wncy}{}\DeclareFontShape{U}{wncy}{m}{n}{<->wncyr10}{}"
    return f"{declared}\n" if _IN_CYRILLIC in source else ""


def _character(character: str) -> str:
    if character in _SPELLINGS:
        return _SPELLINGS[character]
    if not character.isprintable():
        return " "
    if character.isascii():
        return character
    base, *marks = list(unicodedata.normalize("NFD", character))
    if marks and base in _MATHS and set(marks) <= set(_MATHS_ACCENTS):
        return rf"$\{_MATHS_ACCENTS[marks[-1]]}{{{_MATHS[base]}}}$"
    if base in _CYRILLIC and len(marks) == 1 and marks[0] in _CYRILLIC_ACCENTS:
        place = _DOTLESS_I if base == "і" else _CYRILLIC[base]
        return rf"{{{_IN_CYRILLIC}\accent{_CYRILLIC_ACCENTS[marks[0]]}\char{place}}}"
    if base.isascii() and len(marks) == 1 and marks[0] in _ACCENTS:
        letter = r"\i" if base == "i" and marks[0] < "\u0320" else _character(base)
        return rf"\{_ACCENTS[marks[0]]}{{{letter}}}"
    # XeTeX and LuaTeX take the character itself. pdfTeX would stop, so it gets a stand-in.
    stand_in = base if marks and base.isascii() and base.isalpha() else _code(character)
    return rf"{{\ifdefined\Umathcode {character}\else {stand_in}\fi}}"


def _code(character: str) -> str:
    """Spell a character as its code point, and allow a line break after it.

    Scripts that need this may have no spaces at which to break.
    """
    return rf"(U+{ord(character):04X})\hfil\penalty0\hfilneg"
