import numpy as np

from fedmoji.common.queries.suggest import SuggestHits, SuggestUpdate, TableCounts
from fedmoji.common.suggest_model import Layout, SuggestModel, Tables, weight_count
from fedmoji.common.wire import pack


def random_model(date="early", spread=0.5, emoji=("😂", "❤️", "😍", "👍", "😭", "🙏", "🎉", "🎄")):
    random = np.random.default_rng(0)
    layout = Layout(
        emoji=emoji, label="gender", classes=("female", "male"), group="language", groups=("en", "es"), date=date
    )
    shares = np.sort(random.dirichlet(np.ones(len(emoji))))[::-1]
    tables = Tables(layout=layout, shares=pack(shares), lifts=pack(random.lognormal(0, 0.7, layout.cells)))
    return SuggestModel(tables=tables, weights=pack(random.uniform(-spread, spread, weight_count(date))))


EXAMPLES = [
    TableCounts(layout=random_model().tables.layout),
    SuggestUpdate(model=random_model(), examples=12, local_steps=3, learning_rate=0.3, clip_norm=0.15),
    SuggestUpdate(model=random_model("late", spread=100), examples=12, local_steps=10, learning_rate=2),
    SuggestHits(model=random_model("none"), by_part=True),
]
