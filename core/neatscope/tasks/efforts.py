"""How hard an action works each actuator. Both engines call these, on arrays and on single numbers."""

from typing import Any

import numpy as np


def joint_torque(action: Any) -> Any:
    """The share of a walker motor's full torque."""
    return np.minimum(np.abs(action), 1.0)


def main_throttle(action: Any) -> Any:
    """The lander's main engine is off up to 0, and then runs from half to full power."""
    return (action > 0.0) * (np.minimum(action, 1.0) + 1.0) * 0.5


def side_throttle(action: Any) -> Any:
    """The lander's side engines are off between -0.5 and 0.5."""
    return (np.abs(action) > 0.5) * np.minimum(np.abs(action), 1.0)
