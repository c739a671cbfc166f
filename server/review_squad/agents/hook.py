"""The process that `supervisor` starts: `hook KIND DEADLINE`."""

import sys
from contextlib import nullcontext

from review_squad.service.startup import lean_imports, standby

if __name__ == "__main__":
    with standby() if sys.argv[1] == "stop" else nullcontext():
        with lean_imports():
            import asyncio
            from typing import cast

            from review_squad.agents.events import HookKind
            from review_squad.agents.hook_work import work

        asyncio.run(work(cast(HookKind, sys.argv[1]), float(sys.argv[2])))
