"""Bytes to text."""

import codecs

from charset_normalizer import from_bytes


def as_utf8(content: bytes) -> bytes | None:
    """None where the bytes are not text."""
    if content.isascii():
        return content
    # Left to choose among all encodings, the library garbles small Windows files.
    found = from_bytes(content, cp_isolation=["utf_8", "utf_16", "cp1252"], threshold=100, preemptive_behaviour=False)
    # Text that is valid UTF-8 is next to never anything else, however odd its characters look.
    best = next((match for match in found if "utf_8" in match.could_be_from_charset), found.best())
    if best is None:
        return None
    return content.removeprefix(codecs.BOM_UTF8) if best.encoding == "utf_8" else str(best).encode()
