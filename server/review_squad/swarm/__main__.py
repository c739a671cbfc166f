"""A mission's own process. It reads the mission's id, the database and the providers as JSON from stdin."""

import asyncio
import json
import logging
import os
import sys
import threading
import time
from pathlib import Path

from review_squad.domain.errors import SquadError
from review_squad.swarm.database import database
from review_squad.swarm.ending import wind_up
from review_squad.swarm.logbook import Logbook
from review_squad.swarm.machines import Heartbeat


def leave_without(folder: Path) -> None:
    """Once the state folder has been deleted, no command could reach or stop this process."""
    while folder.exists():
        time.sleep(1)
    os._exit(1)


async def main() -> None:
    orders = json.load(sys.stdin)
    book = Logbook(database(orders["database_url"]), orders["id"])
    threading.Thread(target=leave_without, args=(book.folder,), daemon=True).start()
    heartbeat, finished = Heartbeat(book.database, book.mission().queue), False
    try:
        from review_squad.swarm.engine import run_mission

        finished = await run_mission(book, orders["providers"])
    except Exception as error:
        logging.exception("The mission failed")
        with book.changing() as mission:
            mission.stop(
                "failed", str(error) if isinstance(error, SquadError) else f"{error!r}. See {book.folder / 'log'}."
            )
    try:
        wind_up(book, finished=finished)
    except Exception:
        logging.exception("The mission could not be wound up")
    heartbeat.stop()
    os._exit(0)  # all is recorded, and DBOS would take seconds to stop its threads


asyncio.run(main())
