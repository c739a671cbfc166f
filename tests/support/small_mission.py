"""A mission for trying an editor's controls."""

import contextlib

from support.swarm import Missions, Swarm


@contextlib.contextmanager
def small_mission(repo, model):
    """Scripts two squads of one worker, who wait until `model.brain.release()`. No mission outlives the block."""
    model.brain = Swarm(workers=1)
    model.brain.hold("worker")
    missions = Missions(repo, model)
    try:
        yield missions
    finally:
        missions.clean_up()


def states(missions):
    return [each["state"] for each in missions("list")["missions"]]
