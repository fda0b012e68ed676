import math
from collections import Counter

import numpy as np
import pytest

from fedmoji.client.phones import Attribute, Hosted
from fedmoji.common.labels import MAX_GROUPS
from fedmoji.common.privacy.stream import Stream
from fedmoji.simulations import names


def found(counts, rho=0.02, delta=1e-7):
    attribute = Attribute(tuple(counts), np.repeat(np.arange(len(counts)), list(counts.values())))
    return names.find_names(lambda: [Hosted(None, None, {"party": attribute})], b"1", "Party", rho, delta)


def test_common_names_are_found_in_their_common_spelling_and_rare_ones_are_not():
    assert found({"R": 200, "r": 3, "D": 250, "Whig": 1, "Green": 4}) == ("D", "R")


def test_a_spelling_that_few_have_is_not_shown():
    assert found(
        {"".join(c.upper() if n >> at & 1 else c for at, c in enumerate("liberal")): 1 for n in range(1, 128)}
    ) == ("liberal",)


def test_without_privacy_all_are_found_up_to_the_limit():
    assert found({"b": 2, "a": 1, "c": 3}, rho=math.inf) == ("c", "b", "a")
    many = {str(count): count for count in range(1, 300)}
    assert found(many, rho=math.inf) == tuple(reversed(many))[: MAX_GROUPS + 1]


def test_a_name_that_one_phone_has_passes_as_rarely_as_delta_says():
    unique = Counter(dict.fromkeys(map(str, range(100_000)), 1))
    passed = names._frequent(unique, Stream(bytes(32)), rho=0.05, delta=0.01)
    assert len(passed) == pytest.approx(1000, abs=160)
