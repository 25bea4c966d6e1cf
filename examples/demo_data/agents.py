"""The simulated versions of the agent: how prone each is to every slip, and what it costs."""

from dataclasses import dataclass
from random import Random


@dataclass(frozen=True)
class Agent:
    system: str
    weaknesses: dict[str, float]
    repeat_rate: float
    ms_per_round: int
    cost_per_1k_tokens: float

    def slip(self, case, variant, rng):
        """A weakness belongs to a wording, so it shows in most of its trials and in similar versions."""
        if case.sample.get("must_pass") and self.system >= "v1":
            return None
        for slip in case.slips:
            seed = f"{case.sample['sample_id']} {slip}" + "'" * variant
            is_weak = Random(seed).random() < self.weaknesses.get(slip, 0)
            if is_weak and rng.random() < 0.8:
                return slip
        return None


_V1 = {
    "misses_hop": 0.4,
    "misses_doc": 0.06,
    "misreads": 0.05,
    "declines": 0.06,
    "invents": 0.1,
    "stops_early": 0.25,
    "mistyped": 0.14,
    "wrong_tool": 0.15,
    "guesses": 0.2,
    "unverified": 0.1,
    "hasty": 0.25,
    "gives_up": 0.3,
    "loops": 0.5,
    "eager": 0.25,
}
# Follows a chain to its end and costs less, but caches quotes and would rather answer than refuse.
_V2 = _V1 | {
    "misses_hop": 0.1,
    "stops_early": 0.03,
    "declines": 0,
    "loops": 0,
    "invents": 0.6,
    "cached": 0.75,
}

V0_8 = Agent("v0.8", {slip: rate * 2 for slip, rate in _V1.items()}, 0.3, 1150, 0.012)
V0_9 = Agent("v0.9", {slip: rate * 1.5 for slip, rate in _V1.items()}, 0.25, 1050, 0.012)
V1 = Agent("v1", _V1, 0.2, 980, 0.012)
V2 = Agent("v2", _V2, 0.05, 690, 0.007)
