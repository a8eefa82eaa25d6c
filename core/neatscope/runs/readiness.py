"""Whether a stored plan can be evaluated here and now. Every check comes before anything is changed."""

import subprocess
import sys

from neatscope import trust
from neatscope.engines.engine import Engine
from neatscope.errors import NeatscopeError
from neatscope.plan import Plan
from neatscope.search.placing import Placer
from neatscope.search.registry import find_method
from neatscope.tasks.code_digest import ChangedCodeError, digest
from neatscope.tasks.task import GYMNASIUM


def check_ready(plan: Plan, *, accept_changes: bool = False) -> dict[str, str]:
    """Returns the digests of the plan's code as it is now."""
    trust.require(*plan.permissions(connecting=False))
    Engine(plan.task, plan.settings["engine"], workers=1)
    find_method(plan.method.name, plan.origin)
    Placer(plan)
    digests = {code.name: digest(code) for code in plan.code}
    if (changed := changed_code(plan, digests)) and not accept_changes:
        raise ChangedCodeError(
            f"the code of {', '.join(changed)} has changed since the run began, so new scores may not compare with "
            "its own; start a new run with --from, or add --accept-changes (accept_changes=True in Python)"
        )
    return digests


def changed_code(plan: Plan, digests: dict[str, str]) -> list[str]:
    """The names whose code differs, where both versions are known."""
    return [name for name, now in digests.items() if now and (plan.code_digests.get(name) or now) != now]


def check_detachable(plan: Plan) -> None:
    """Refuses what only this process knows."""
    cure = "move it to a module and name it as module:NAME, or use `neatscope.run`"
    for code in plan.code:
        if code.in_script:
            raise NeatscopeError(f"another process cannot find {code.name}; {cure}")
    if plan.settings["engine"] == GYMNASIUM and plan.task.code is None:
        env_id = plan.task.source[0]
        look = "import gymnasium, sys; sys.exit(sys.argv[1] not in gymnasium.registry)"
        if subprocess.run([sys.executable, "-P", "-c", look, env_id], capture_output=True).returncode:
            raise NeatscopeError(f"another process cannot find {env_id}, which this one registered; {cure}")
