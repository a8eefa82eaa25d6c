"""Finds a method from the settings that name it."""

from importlib import import_module
from typing import Any

from neatscope.errors import NeatscopeError, unknown
from neatscope.search.method import Method
from neatscope.tasks.user_code import Code, Origin, names_code

# By the settings `method` and `search`; the first that fits is the default. They are imported on use.
BUILT_IN = {
    ("map-elites", "tuned"): "neatscope.search.tuned.search:TunedSearch",
    ("map-elites", "paper"): "neatscope.search.paper:PaperSearch",
    ("neat", None): "neatscope.search.neat:NeatSearch",
}


def name_method(method: str | None, search: str | None) -> str:
    """The one name of the method that these two settings pick."""
    if method and names_code(method):
        if search:
            raise NeatscopeError("--search picks a kind of MAP-Elites; leave it out for a method of your own")
        return method
    method = _spelt("method", method or next(iter(BUILT_IN))[0], [name for name, _ in BUILT_IN])
    searches = [own for name, own in BUILT_IN if name == method]
    if search:
        search = _spelt("search", search, [own for _, own in BUILT_IN if own])
    if search == "tuned" and search not in searches:
        raise NeatscopeError("the tuned search is a kind of MAP-Elites; leave it out for NEAT")
    return (search if search in searches else searches[0]) or method


def spell_method(name: str) -> dict[str, Any]:
    """The two settings that pick it."""
    method, search = next((key for key in BUILT_IN if (key[1] or key[0]) == name), (name, None))
    return {"method": method, "search": search}


def _spelt(kind: str, given: str, known: list[str]) -> str:
    if (name := given.strip().lower().replace("_", "-")) not in known:
        raise unknown(kind, given, dict.fromkeys(known))
    return name


def find_method(name: str, origin: Origin) -> type[Method]:
    """The class that `name_method` named. A user's own is imported."""
    if names_code(name):
        found = Code(name, origin).load()
        if not (isinstance(found, type) and issubclass(found, Method)):
            raise NeatscopeError(f"{name} is not a subclass of neatscope.Method")
        return found
    homes = {search or method: home for (method, search), home in BUILT_IN.items()}
    if name not in homes:
        raise unknown("method", name, homes)
    module, _, class_name = homes[name].partition(":")
    built_in: type[Method] = getattr(import_module(module), class_name)
    return built_in
