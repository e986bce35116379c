"""Agent S3 with its code agent, as a factory for `--agent examples.agent_s3:build`."""

from gui_agents.s3.agents.agent_s import AgentS3
from gui_agents.s3.agents.grounding import OSWorldACI


def build(env, worker, grounder):
    """`env` is the desktop of whichever branch the agent is on. The others are Agent S3's `engine_params`."""
    grounding = OSWorldACI(env, "linux", worker, grounder, width=env.screen_width, height=env.screen_height)
    return AgentS3(worker, grounding, platform="linux")
