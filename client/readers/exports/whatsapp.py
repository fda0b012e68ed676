"""WhatsApp's "Export chat", which is text."""

from collections import defaultdict
from functools import cache, partial
from itertools import compress

import numpy as np

from fedmoji.client.read_options import ReadOptions
from fedmoji.client.readers.escapes import from_softbank
from fedmoji.client.readers.exports.whatsapp_lines import Entries, as_notice, entries, layout_of
from fedmoji.client.readers.exports.whatsapp_notices import doubtful, typed
from fedmoji.client.readers.file import File
from fedmoji.client.readers.log import Kind, Log, Skip
from fedmoji.client.readers.names import is_me
from fedmoji.client.readers.stamps import distinct


def recognises(file: File) -> bool:
    return layout_of(file) is not None


def read(file: File, options: ReadOptions) -> Log:
    log = Log(file, options, "WhatsApp", Kind.CHAT, is_transcript=True)
    said: dict[str, set[int]] = defaultdict(set)
    for some in entries(file, options.me, log.authors):
        _add(some, log, file, options.me, said)
    # "Mara added you to a group in the community: Cycling" looks like a writer, but one who has little to say.
    nobodies = {name for name, texts in said.items() if len(texts) <= as_notice(name)}
    log.nobodies = {name for name in nobodies if not is_me(options.me or "", [name])}
    return log


def _add(some: Entries, log: Log, file: File, me: str | None, said: dict[str, set[int]]) -> None:
    """`said` gathers the texts of authors whose names are like the start of a system line."""
    authors, written = list(map(some.heads.authors.__getitem__, some.head)), list(map(from_softbank, some.texts))
    texts = list(map(str.strip, written))
    is_typed = np.fromiter(map(all, zip(authors, texts, strict=True)), bool, len(texts))
    is_typed[doubtful(written)] = False
    first_typed = {authors[at]: at for at in np.flatnonzero(is_typed)[::-1].tolist()}

    is_skipped, typed_once = np.zeros(len(texts), bool), cache(partial(typed, log=log, file=file))
    for at in np.flatnonzero(~is_typed).tolist():
        author = authors[at]
        writer = author if author in log.authors or author == me or first_typed.get(author, at) < at else None
        text = typed_once(written[at], *some.heads.marks(some.head[at]), writer) if author else Skip.SYSTEM
        if type(text) is Skip:
            log.skip(text, None if text is Skip.SYSTEM else author)  # on iOS, a group's title writes its system lines
            is_skipped[at] = True
        else:
            log.meet(author)
            is_typed[at], texts[at] = bool(text.strip()), text
            if not is_typed[at]:
                log.skip(Skip.MEDIA, author)
    if any(map(as_notice, set(authors))):
        for author, text in compress(zip(authors, texts, strict=True), ~is_skipped):
            if as_notice(author):
                said[author].add(hash(text))

    dated, kept = is_typed | is_skipped, is_typed.tolist()
    log.times.add_stamps(some.heads.stamps, np.array(some.head, np.intp)[dated], some.lines[dated], is_typed[dated])
    texts = list(compress(texts, kept))
    log.extend(*distinct(compress(authors, kept)), np.arange(len(texts)), texts)
    log.key.extend(map(hash, texts))
