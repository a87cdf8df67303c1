"""Make standard output and standard error safe for any text.

Names from a user's file may hold characters that the console cannot encode, or control codes that
would move its cursor. Both are replaced as they are printed.
"""

import codecs
import io
import os
import re
import sys
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stderr, redirect_stdout
from typing import Any, TextIO, cast

# Control codes other than tab and newline, the marks that reverse the direction of text, and the
# surrogates that stand for undecodable bytes in a file's name.
_UNSAFE = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")
# Each symbol becomes one ASCII character, so that tables stay aligned.
_ASCII_SYMBOLS = str.maketrans("−–—⊕⊙⊖±×“”‘’", "---+=-~x\"\"''")


def _to_ascii(error: UnicodeError) -> tuple[str, int]:
    """Replace what the encoding lacks: our symbols by ASCII, and the rest by backslash escapes."""
    assert isinstance(error, UnicodeEncodeError)
    text = error.object[error.start : error.end].translate(_ASCII_SYMBOLS)
    return text.encode("ascii", "backslashreplace").decode(), error.end


codecs.register_error("ensviz-plain", _to_ascii)


class _SafeStream:
    """A text stream that replaces unsafe characters. Bytes written to `buffer` pass unchanged."""

    def __init__(self, stream: TextIO | None) -> None:
        self._stream = stream or io.StringIO()  # None where the stream is closed
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="ensviz-plain")

    def write(self, text: str) -> int:
        return self._stream.write(_UNSAFE.sub("?", text))

    def flush(self) -> None:
        try:
            self._stream.flush()
        except OSError:
            # Discard the unwritten text, or Python would report the same error again at exit.
            os.dup2(os.open(os.devnull, os.O_WRONLY), self._stream.fileno())
            raise

    def __getattr__(self, name: str) -> Any:
        return getattr(self._stream, name)


@contextmanager
def safe_streams() -> Iterator[None]:
    """Filter all that is printed inside the block.

    A progress bar needs control codes, so it must draw on `sys.__stderr__` instead.
    """
    out, err = (cast(TextIO, _SafeStream(each)) for each in (sys.stdout, sys.stderr))
    with redirect_stdout(out), redirect_stderr(err):
        yield
