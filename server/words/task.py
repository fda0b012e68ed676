"""Shares the task's budget among its analyses, and runs each."""

from dataclasses import dataclass, field, replace
from typing import Annotated, Any, ClassVar

from fedmoji.common.choices import WordsKept
from fedmoji.common.errors import UserError
from fedmoji.common.options import within
from fedmoji.common.plan import Package
from fedmoji.common.privacy.accounting import Audience
from fedmoji.common.queries.base import Query
from fedmoji.common.queries.words import MAX_STEPS
from fedmoji.common.words_model import FILE_NAME
from fedmoji.server.meaning import change
from fedmoji.server.meaning.change import Span
from fedmoji.server.meaning.task import ONE_MONTH, Comparing
from fedmoji.server.report.wording import listed
from fedmoji.server.study import Study
from fedmoji.server.suggest.result import KeyboardResult
from fedmoji.server.suggest.training import untrained
from fedmoji.server.sums import Exact, StandIn, Sums
from fedmoji.server.task import Claims, Outlook
from fedmoji.server.words import evaluation, in_use, training
from fedmoji.server.words import nearest as near
from fedmoji.server.words.evaluation import Shape, TextToEmoji, evaluate
from fedmoji.server.words.in_use import InUse
from fedmoji.server.words.options import ANALYSES, WordsOptions
from fedmoji.server.words.result import WordsResult
from fedmoji.server.words.slang import Design

_ASKS = {
    "slang": "the rate of slang",
    "nearest": "which common words go with which emoji",
    "change": "how the words with an emoji changed over time",
    "model": "a model that suggests emoji from text",
}
_IN_USE = 0.06
_POPULARITY = 0.08
_UNDATED = "One visit cannot look for periods to compare, so no change was tested. Name two with `periods=`."
_PEOPLE_A_SIGMA = 2500  # past which less noise brings no more words


@dataclass
class _Budget:
    left: float
    claims: dict[str, float] = field(default_factory=dict)

    def offer(self, name: str) -> float:
        """Its part of what is left, among those that are still to come."""
        whole = sum(self.claims.values())
        return self.left * self.claims.pop(name) / whole

    def spend(self, rho: float) -> float:
        self.left -= rho
        return rho

    def for_words(self, study: Study, name: str, people: float) -> float:
        offered = self.offer(name)
        enough = (study.sums.sigma(1) * _PEOPLE_A_SIGMA / people) ** 2
        return self.spend(min(offered, max(enough, offered / 50)) if "model" in self.claims else offered)


@dataclass(frozen=True, kw_only=True)
class Words(WordsOptions, Comparing[WordsResult]):
    """From the phones whose owners share words: text to emoji, nearest words, slang, and change of meaning."""

    kind: ClassVar[str] = "words"
    findings: ClassVar[type[WordsResult]] = WordsResult
    weight: ClassVar[float] = 2
    fewest: ClassVar[float] = 30
    follows: ClassVar[bool] = True

    local_steps: Annotated[int | None, within(1, MAX_STEPS)] = None

    @property
    def holds_out(self) -> bool:  # type: ignore[override]
        return "model" in self._picked

    @property
    def words(self) -> WordsKept:
        return self.encoder if self.holds_out else "counts"

    @property
    def packages(self) -> tuple[Package, ...]:
        return ("torch",) if self.holds_out else ()

    @property
    def heading(self) -> str:
        return f"From those who share words: {listed(_ASKS[name] for name in self._picked)}"

    def for_popularity(self, study: Study, rho: float) -> float:
        return _POPULARITY * rho * (self._picked != ("slang",))

    def in_advance(self, study: Study, rho: float) -> Claims:
        if self.holds_out:
            raise UserError(
                "`visits=1`: the model of the task `words` takes several visits; ask for `words=slang,nearest,change`, "
                "or leave out `visits=`"
            )
        asked = _Recording(study.sums)
        self.run(replace(study, sums=asked), rho)
        return asked.claims

    def run(self, study: Study, rho: float) -> WordsResult:
        found, files, notes = dict[str, Any](), dict[str, bytes](), list[str]()
        budget, span = self._budget(study, rho), Span(range(0), 0)
        if "slang" in budget.claims or ("change" in budget.claims and not self.periods):
            span = Span.of(study, budget.left)
            budget.spend(span.cost)
        if "change" in budget.claims and not self.periods and len(span.months) < 2:
            del budget.claims["change"]
            notes.append(_UNDATED if study.settings.visits and not study.settings.period else ONE_MONTH)

        if "slang" in budget.claims:
            study.progress("Counting slang", 0, 1)
            design = Design.of(study, span.months, budget.offer("slang"))
            budget.spend(sum(design.claims.values()))
            rate, found["slang"], table = design.run(study)
            found["slang_rate"], files = {"all": rate}, files | table
            study.progress("Counting slang", 1, 1)
        known = in_use.expected(study.popularity.people if study.popularity else study.phones)
        if "in use" in budget.claims:
            known = in_use.ask(study, budget.for_words(study, "in use", known.people), known)
        if "nearest" in budget.claims:
            cost = budget.for_words(study, "nearest", known.people)
            found["nearest"], table = near.nearest(
                study, near.query_for(study, known, self.subjects, cost), known, cost
            )
            files |= table
        if "change" in budget.claims:
            found["change"], table = self._changes(study, span, known, budget.for_words(study, "change", known.people))
            files |= table
        if "model" in budget.claims:
            found["text_to_emoji"], files[FILE_NAME] = self._model(study, known, budget.left)
        return WordsResult(**found, notes=tuple(notes)).with_files(files)

    def forecast(self, study: Study, sums: StandIn, rho: float) -> Outlook:
        """No synthetic phone has words, so this reckons with a year of messages, and with every phone sharing."""
        budget, figures = self._budget(study, rho), []
        if "slang" in budget.claims:
            months = Span.of(study, rho).months if study.settings.period else range(648, 660)
            design = Design.of(study, months, budget.offer("slang"))
            sums.foresee("slang", budget.spend(sum(design.claims.values())))
            figures += design.expected(study)
        for name, release in (("in use", in_use.NAME), ("nearest", near.NAME), ("change", change.NAME)):
            if name in budget.claims:
                sums.foresee(release, cost := budget.for_words(study, name, study.phones))
                figures += [change.expected(study, cost)] * (name == "change")
        if "model" in budget.claims:
            for _ in range(rounds := self.rounds or training.ROUNDS):
                sums.foresee(training.NAMES[1], budget.left / rounds, Audience.TRAINERS)
            if study.settings.holdout:
                sums.foresee(evaluation.NAME, budget.left, Audience.EVALUATORS)
                figures.append(evaluation.expected(study, budget.left))
        return Outlook(figures)

    def exact(self, study: Study, sums: Exact, found: WordsResult) -> WordsResult:
        study, others = replace(study, sums=sums), tuple(name for name in self._picked if name != "model")
        periods = found.change.periods if found.change else self.periods
        exact = replace(self, analyses=others, periods=periods).run(study, 1) if others else WordsResult()
        if not found.text_to_emoji:
            return exact
        scores = TextToEmoji(**dict(evaluate(study, found.stored, 1)), model=found.text_to_emoji.model)
        return exact.model_copy(update={"text_to_emoji": scores})

    @property
    def _picked(self) -> tuple[str, ...]:
        return tuple(name for name in ANALYSES if name in (self.analyses or ANALYSES))

    def _budget(self, study: Study, rho: float) -> _Budget:
        looks = self._picked != ("slang",) and not study.settings.visits
        return _Budget(rho, {name: ANALYSES[name] for name in self._picked} | ({"in use": _IN_USE} if looks else {}))

    def _changes(self, study: Study, span: Span, known: InUse, rho: float) -> tuple[change.Changes, dict[str, bytes]]:
        names, cost = self.compared(study, span.months, rho)
        words = near.telling_words(known, 2 * study.sums.sigma(rho))
        query = change.query_for(study, names, self.subjects, rho - cost, words)
        return change.changes(study, query, names, rho - cost, known.scores[list(words)])

    def _model(self, study: Study, known: InUse, rho: float) -> tuple[TextToEmoji, bytes]:
        """On the run's keyboard. Without one, on a keyboard that knows only which emoji are popular."""
        trained = [each.stored for each in study.findings.values() if isinstance(each, KeyboardResult)]
        keyboard = trained[0] if trained else untrained(study)
        rounds, steps = self.rounds or training.ROUNDS, self.local_steps or training.LOCAL_STEPS
        model = training.train(study, keyboard, self.encoder, known, rounds, steps, rho)
        sizes = {"emoji": model.common, "words": len(model.inputs.words), "weights": model.layer.size}
        shape = Shape(encoder=self.encoder, **sizes, rounds=rounds, local_steps=steps)
        return TextToEmoji(**dict(evaluate(study, model, rho)), model=shape), model.encode_file()


@dataclass
class _Recording:
    """Notes what a run would ask. Every release is lost to it, so no query can follow from an answer."""

    sums: Sums
    claims: dict[Query, float] = field(default_factory=dict)

    def ask(self, name: str, query: Query, rho: float) -> None:
        self.claims[query] = rho

    def sigma(self, rho: float) -> float:
        return self.sums.sigma(rho)
