"""Counted nouns in messages."""


def counted(count: int, noun: str, plural: str | None = None) -> str:
    """Such as "1 direction" or "1,200 directions". Give `plural` where an "s" does not make it."""
    return f"{count:,} {noun if count == 1 else plural or noun + 's'}"
