"""A batch's texts, cut into shapes and templates."""

from detection.signals.batch import Batch
from detection.signals.text.corpus import Corpus, cells_of, parts_of
from detection.signals.text.templates import Templates

ParsedTexts = dict[tuple[str, ...], tuple[Corpus, Templates]]
"""By column, or by column and part."""


def parse_texts(batch: Batch) -> ParsedTexts:
    """Two families need this, so ask for it through `Batch.once`."""
    parsed: ParsedTexts = {}
    for column in sorted(batch.roles.texts):
        for part, cells in parts_of(cells_of(batch.known[column])).items():
            corpus = Corpus.of(cells)
            parsed[(column, part) if part else (column,)] = corpus, Templates.of(corpus)
    return parsed
