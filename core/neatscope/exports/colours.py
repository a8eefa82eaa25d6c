"""The colours of exported drawings."""

# Okabe and Ito's, which stay apart for colour-blind readers, and two more.
SERIES = ("#0072b2", "#e69f00", "#009e73", "#cc79a7", "#d55e00", "#56b4e9", "#b8a800", "#9a7fe0")
GREY = "#b5b5b5"


def series_colour(index: int) -> str:
    """Of a module, or a condition."""
    return SERIES[index % len(SERIES)]
