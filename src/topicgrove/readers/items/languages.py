"""`--language`: split text into one mode for each language."""

import unicodedata
from collections.abc import Mapping, Sequence

from topicgrove.data.collection import Collection
from topicgrove.data.text import listed
from topicgrove.errors import InputError, warn
from topicgrove.readers.words.texts import Text
from topicgrove.readers.words.tokenizer import normalise

MAX_LANGUAGES = 200
UNDETERMINED = "und"  # ISO 639's code, for a row whose language is not given.


def split_by_language(
    columns: Mapping[str, Sequence[Text]],
    values: Sequence[str | None],
    place: str,
    earlier: Collection | None,
) -> dict[str, Sequence[Text]]:
    """A mode is named after its language or, among several columns of text, `column_language`."""
    languages = [_plain(value or "") or UNDETERMINED for value in values]
    if len(distinct := sorted(set(languages))) > MAX_LANGUAGES:
        raise InputError(
            f"{place}: there are {len(distinct):,} languages ({listed(distinct, 3)}), and the "
            f"limit is {MAX_LANGUAGES}. Give --language a column of codes such as en and de."
        )
    several = len(columns if earlier is None else earlier.options.text or ()) > 1
    modes: dict[str, Sequence[Text]] = {}
    for column, texts in columns.items():
        for language in distinct:
            own = [
                text if its == language else None
                for text, its in zip(texts, languages, strict=True)
            ]
            if any(own):
                modes[f"{column}_{language}" if several else language] = own
    if earlier is not None and (new := [name for name in modes if name not in earlier.modes]):
        warn(
            f"{place}: the model has no mode for {listed(new)}, so that text is left out. "
            f"Its modes are {listed(list(earlier.modes))}."
        )
        return {name: texts for name, texts in modes.items() if name not in new}
    return modes


def _plain(language: str) -> str:
    """One spelling for `EN`, `en.` and `ｅｎ`, and one for `pt_BR` and `pt-BR`."""
    return normalise(unicodedata.normalize("NFKC", language)).strip(" .,;").replace("_", "-")
