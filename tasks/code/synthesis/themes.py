"""What varies between proposed problems, so that a direction does not learn one setting."""

THEMES = (
    "shipping and warehouses",
    "public transport",
    "social networks",
    "board games",
    "genetics",
    "banking",
    "computer networks",
    "farming",
    "astronomy",
    "music",
    "hospitals",
    "text editors",
    "sports leagues",
    "robots",
    "power grids",
    "libraries and archives",
    "cooking",
    "weather records",
    "build systems",
    "wildlife surveys",
)
FRAMINGS = (
    "a count",
    "whether something is possible",
    "a minimum",
    "a maximum",
    "a total",
    "a sorted list of names",
    "a sorted list of indices",
    "one value for each element of the input",
    "one answer for each of several queries",
    "a dictionary from names to numbers",
    "the first position that qualifies, or -1",
    "the last position that qualifies, or -1",
    "a length",
    "a list of two numbers",
    "a string built from the input",
    "one of three status words",
    "the difference between two results",
    "a result modulo a given number",
    "whether a result reaches a given threshold",
    "the name of the best candidate, with ties broken alphabetically",
)


def assignment(number: int) -> tuple[str, str]:
    """The theme and framing of the n-th problem. The framings slip by one on each turn of the
    themes, so all 400 combinations come up before any comes again.
    """
    turn, place = divmod(number, len(THEMES))
    return THEMES[place], FRAMINGS[(place + turn) % len(FRAMINGS)]
