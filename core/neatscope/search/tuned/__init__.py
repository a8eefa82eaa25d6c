"""MAP-Elites with re-evaluation and a real weight search. docs/methods.md gives the reasons for each part."""
