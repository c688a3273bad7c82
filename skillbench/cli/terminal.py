"""Text from a model or a file, made safe to print."""


def printable(text: str) -> str:
    """With control characters spelt out, so that they cannot drive the terminal."""
    return "".join(
        c if c.isprintable() or c == "\n" else ascii(c)[1:-1] for c in text.expandtabs(4)
    )
