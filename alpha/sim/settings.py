"""The simulator's settings. The defaults were fixed before any search was tuned on it, and must stay so."""

from typing import Annotated, Self

from pydantic import Field, model_validator

from alpha.parts import Settings, setting

SIM, LONG = "sim", "sim-long"

Share = Annotated[float, Field(ge=0, le=1)]


class SimSettings(Settings):
    sim_min_depth: int = setting(4, "The fewest steps that a task needs.", ge=1, le=1_999)
    sim_max_depth: int = setting(15, "The most steps that a task needs.", ge=1, le=1_999)
    sim_hard_steps: Share = setting(0.2, "The share of steps that the policy seldom gets right.")
    sim_irreversible: Share = setting(0.3, "The share of mistakes that cannot be undone.")
    sim_false_done: Share = setting(0.1, "The share of mistakes that are a false done.")
    sim_repetition: Share = setting(0.5, "The share of samples that repeat a state's favourite.")
    sim_noise: Share = setting(0.05, "The judge's error that is new in each call (SD).")
    sim_lasting_noise: Share = setting(0.05, "The judge's error that stays with a state (SD).")
    sim_bias: Share = setting(0.1, "The judge's error that one call's candidates share (SD).")
    sim_outliers: Share = setting(0, "The share of wrong states that the judge takes for 0.95.")
    sim_flawless: bool = setting(False, "Have the policy never make a mistake.")

    @model_validator(mode="after")
    def _is_possible(self) -> Self:
        if self.sim_irreversible + self.sim_false_done > 1:
            raise ValueError("sim_irreversible and sim_false_done add up to more than 1")
        return self
