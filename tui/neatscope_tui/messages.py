"""What any part of the explorer may ask of the app. Messages about one widget are declared in that widget."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from textual.message import Message


@dataclass
class Notice(Message):
    """Something to tell the user."""

    words: str
    title: str = ""


@dataclass
class Failed(Message):
    """Work in the background raised an error."""

    error: BaseException


@dataclass
class Open(Message):
    """Show this run or study."""

    path: Path


@dataclass
class OpenComparison(Message):
    """Show these runs side by side."""

    paths: list[Path]


class Back(Message):
    """Leave the present screen."""


@dataclass
class StartJob(Message):
    """Do slow work that goes on whichever screen is open, and announce the words that it returns."""

    activity: str  # shown in the top line meanwhile, such as "verifying"
    job: Callable[[Callable[[str], None]], str]  # it is given a function to report its progress to
    title: str  # of the announcement
