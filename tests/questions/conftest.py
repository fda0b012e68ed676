import numpy as np
import pandas
import pytest

import fedmoji as fm


@pytest.fixture(scope="session")
def tables():
    """3,000 people who write in two years. A quarter of the cat owners' emoji are 🐱, and half of the others'."""
    users = pandas.DataFrame({"user": range(3000), "pet": ["cat", "cat", "cat", "dog"] * 750})
    users["age"], users["town"] = 18 + users.user % 61, np.array(list("abc"))[users.user % 3]
    texts = users.pet.map({"cat": "🐱😂😂😂", "dog": "🐱😂"})
    return pandas.concat(users[["user"]].assign(time=f"{year}-05-01", text=texts) for year in (2023, 2024)), users


@pytest.fixture(scope="session")
def owners(tables):
    return fm.Phones.from_frames(tables[0], users=tables[1])
