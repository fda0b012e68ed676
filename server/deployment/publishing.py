"""What volunteers can fetch of a finished run."""

from fedmoji.common import vocabulary
from fedmoji.common.deployment.visiting import Published
from fedmoji.server.agenda import Agenda
from fedmoji.server.job import Outcome
from fedmoji.server.run_folder import RESULT


def published(outcome: Outcome, agenda: Agenda) -> Published:
    """The figures and the models. The tables and the kept sums are left out for their size, so a card says less."""
    result = outcome.result
    tasks = [
        each.model_copy(update={"files": [n for n in each.files if not n.endswith(".csv")]}) for each in result.tasks
    ]
    short = result.model_copy(update={"tasks": tasks, "keeps_sums": False})
    own = {item.key: item.task.personal(outcome.study) for item in agenda.items if item.key in result}
    return Published(
        files=((RESULT, short.to_json().encode()), *short.files()),
        vocabulary=vocabulary.DIGEST,
        measures=tuple((key, each.measure, each.selection) for key, each in own.items() if each),
    )
