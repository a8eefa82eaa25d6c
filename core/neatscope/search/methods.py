"""The search methods, by the name that `Settings.algorithm` gives."""

from importlib import import_module

from neatscope.search.base import Search
from neatscope.settings import Plan

# Imported on use: cmaes is slow to load, and only one method needs it.
METHODS = {"neat": "neat:NeatSearch", "paper": "paper:PaperSearch", "tuned": "tuned.search:TunedSearch"}


def make_search(plan: Plan) -> Search:
    module, _, name = METHODS[plan.settings.algorithm].partition(":")
    search: Search = getattr(import_module(f"{__package__}.{module}"), name)(plan)
    return search
