"""A synthetic population, calibrated to the figures of Chen et al. (2018). Nobody in it is real.

Beside the generator, this exports what was planted in it, for tests of what an analysis should find.

From the study: the share of women, the bands of activity, each class's rate and shares, 1,356 kinds of emoji with a
long tail, and the mutual information of its three most telling ones. Three things differ. The messages cover a year, so
that there are seasons. Positive and negative follow our own lexicon, so happy faces other than 😂 are rarer than in
life. And the classes' gaps in those are a little wider, to stay clear of sampling error. Languages, ages, communities,
seasons, trends and rhythms are invented.

A phone depends on its index alone, so each node generates only its own, and a small population is the start of every
larger one. The parameters are fitted on the first 134,419, and a test pins a digest of the first thousand. After a
change, compare with the study by `benchmarks/population.py`, and update the digest and the figures.
"""

from fedmoji.simulations.synthetic.people import CLASSES, GROUP, GROUPS, LABEL, NUMBER
from fedmoji.simulations.synthetic.population import batches, generate, ids, summarised, user_id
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
    "summarised",
    "user_id",
]
