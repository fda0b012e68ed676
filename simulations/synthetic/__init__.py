"""A synthetic population, calibrated to the figures of Chen et al. (2018). Nobody in it is real.

Beside the generator, this exports what was planted in it, for tests of what an analysis should find.
"""

from fedmoji.simulations.synthetic.people import CLASSES, GROUP, GROUPS, LABEL, NUMBER
from fedmoji.simulations.synthetic.population import batches, generate, ids, user_id
from fedmoji.simulations.synthetic.tastes import COMMUNITIES, DRIFTING, LEANING_MALE, TELLING
from fedmoji.simulations.synthetic.year import FALLING, PERIOD, RISING, SEASONAL

__all__ = [
    "CLASSES",
    "COMMUNITIES",
    "DRIFTING",
    "FALLING",
    "GROUP",
    "GROUPS",
    "LABEL",
    "LEANING_MALE",
    "NUMBER",
    "PERIOD",
    "RISING",
    "SEASONAL",
    "TELLING",
    "batches",
    "generate",
    "ids",
    "user_id",
]
