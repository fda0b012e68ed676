"""What an audit found."""

from typing import TYPE_CHECKING

from fedmoji.common.plan import Trust
from fedmoji.server.findings import Record
from fedmoji.server.report.blocks import Block, table
from fedmoji.server.report.page import Section, fragment

if TYPE_CHECKING:
    import pandas

ASSUMPTION = "The bound is on the μ of Gaussian DP. Turning it into ε assumes that the noise is Gaussian in shape."
_HEAD = ("Attack on", "pairs", "right", "μ ≥", "ε ≥")


class Attack(Record):
    name: str
    pairs: int
    false_alarms: int
    misses: int
    mu_lower_bound: float
    epsilon_lower_bound: float


def strongest_of(attacks: list[Attack]) -> Attack:
    return max(attacks, key=lambda attack: attack.mu_lower_bound)


class Audit(Record):
    """The lower bound on ε that each attack proves, and whether the claim `passed`."""

    epsilon_claimed: float
    epsilon_lower_bound: float
    confidence: float
    passed: bool
    delta: float
    trust: Trust
    mu_lower_bound: float
    assumption: str = ASSUMPTION
    trials: int
    releases: int
    attacks: list[Attack]

    @property
    def strongest(self) -> Attack:
        return strongest_of(self.attacks)

    def to_frame(self) -> "pandas.DataFrame":
        import pandas

        return pandas.DataFrame(map(dict, self.attacks))

    def __repr__(self) -> str:
        rows = ("{:<32}{:>10}{:>8}{:>7}{:>8}".format(*row) for row in (_HEAD, *self._rows()))
        return "\n".join([*self._claims(), "", *rows, "", self._verdict(), self.assumption])

    __str__ = __repr__

    def _repr_html_(self) -> str:
        blocks: list[Block] = [*self._claims(), table(_HEAD, self._rows()), self.assumption]
        return fragment([Section("audit", "The audit", self._verdict(), blocks)])

    def _claims(self) -> list[str]:
        return [
            f"Claimed   ε = {self.epsilon_claimed:g} at δ = {self.delta:g}; trust {self.trust}",
            f"Measured  ε ≥ {self.epsilon_lower_bound:.2f} with {self.confidence:.0%} confidence, "
            f"from {self.trials:,} trials",
        ]

    def _rows(self) -> list[tuple[str, ...]]:
        return [
            (
                each.name,
                f"{each.pairs:,}",
                f"{1 - (each.false_alarms + each.misses) / (2 * each.pairs):.1%}",
                f"{each.mu_lower_bound:.2f}",
                f"{each.epsilon_lower_bound:.2f}",
            )
            for each in self.attacks
        ]

    def _verdict(self) -> str:
        verdict = "The claim was not refuted" if self.passed else "The claim is FALSE"
        return f"{verdict}. An audit can refute a claim, and never prove one."
