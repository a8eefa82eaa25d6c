"""Rigid bodies for one case: a few convex bodies, joined in a tree, over a line of edges and some upright boxes.

The algorithm is that of Erin Catto's Box2D 2.3.0, which Gymnasium uses, and so are the names. Evolved gaits depend
on its iteration counts, its order of constraints and its continuous collision, so only the rounding may differ.
Start reading at `worlds.step_worlds`.
"""
