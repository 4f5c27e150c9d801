"""Keeping thousands of nearly equal texts in little space. Stored revisions rely on this form, so it cannot change."""

import zstandard


def compress(text: bytes, reference: bytes = b"") -> bytes:
    """What the text shares with the reference takes almost no room."""
    bits = max(len(text), len(reference), 2**16).bit_length()  # the defaults lose sight of a long reference
    settings = zstandard.ZstdCompressionParameters(window_log=bits + 1, hash_log=bits - 2, write_checksum=True)
    return zstandard.ZstdCompressor(dict_data=_dictionary(reference), compression_params=settings).compress(text)


def decompress(compressed: bytes | memoryview, reference: bytes = b"") -> bytes:
    return zstandard.ZstdDecompressor(dict_data=_dictionary(reference)).decompress(compressed)


def is_outworn(reference_bytes: int, dependent_bytes: int) -> bool:
    """Each text is further from the reference than the last. Once they have cost as much as a new one, that pays."""
    return dependent_bytes >= reference_bytes


def _dictionary(reference: bytes) -> zstandard.ZstdCompressionDict | None:
    return zstandard.ZstdCompressionDict(reference, zstandard.DICT_TYPE_RAWCONTENT) if reference else None
