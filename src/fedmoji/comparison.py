"""A published run, drawn on a volunteer's machine with their own figures. The server's bytes are only ever data."""

from functools import partial
from pathlib import Path

import numpy as np

import fedmoji.server.study_file  # noqa: F401 - it brings every kind of task
from fedmoji.client.answers.measures import measured
from fedmoji.client.batch import Batch
from fedmoji.client.phones import Hosted
from fedmoji.client.prediction import probabilities
from fedmoji.common import vocabulary
from fedmoji.common.deployment.visiting import Published
from fedmoji.common.errors import UserError
from fedmoji.server.findings import Own
from fedmoji.server.loading import from_files
from fedmoji.server.report import document
from fedmoji.server.report.page import Section
from fedmoji.server.result import Result
from fedmoji.server.settings import Settings


def opened(content: bytes, server: str) -> tuple[Result, Published]:
    try:
        published = Published.decode(content)
    except ValueError:
        raise UserError(f"{server}: its results cannot be read; ask the organiser") from None
    return from_files(Path(server), dict(published.files)), published


def page(result: Result, published: Published, phone: Hosted | None, guess: bool) -> str:
    try:
        own = [_section(result, published, phone, guess)] if phone else []
        return document.render(result, result.findings, own)
    except (UserError, ModuleNotFoundError):
        raise
    except Exception:  # loading checks each figure, but not every way in which two of them could disagree
        raise UserError(f"{result.folder}: no report can be drawn from its figures; ask the organiser") from None


def _section(result: Result, published: Published, phone: Hosted, guess: bool) -> Section:
    if days := Settings.of({"period": result.settings.get("period")}).days:
        phone = Hosted(phone.ids, phone.histories.between(*days), {})
    batch, blocks = Batch(phone.ids, phone.histories, {}, np.zeros(1, bool)), []
    values = {
        key: measured(measure, selection, batch)[0].tolist()
        for key, measure, selection in published.measures
        if key in result and not measure.function and published.vocabulary == vocabulary.DIGEST
    }
    for key, found in result.findings.items():
        blocks += found.beside(
            Own(phone.histories[0], values.get(key, []), partial(probabilities, phones=phone) if guess else None)
        )
    lead = "Your own figures were worked out on this device, and were not sent anywhere. They are exact, and private."
    lead = lead if blocks else "This study has no figure to set yours beside."
    return Section(
        "you", "You beside the group", lead, blocks, remark="It holds your own exact figures: keep it private."
    )
