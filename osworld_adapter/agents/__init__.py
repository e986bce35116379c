"""Search around an agent that has OSWorld's interface: `reset()` and `predict(instruction, obs)`."""
