"""Build the table of concepts from selection.txt and WordNet 3.0.

Run it as `python tools/concepts/build.py`. It needs only the standard library.
"""

from __future__ import annotations

import argparse
import math
import re
import sys
from collections import Counter
from dataclasses import dataclass
from pathlib import Path

HERE = Path(__file__).resolve().parent
TABLE = HERE.parents[1] / "src/topicgrove/features/concepts/concepts.tsv"
WORDNET = Path("/usr/share/wordnet")
COLUMNS = ("name", "parent", "phrase", "zipf", "synonyms", "wordnet")
MAX_DEPTH = 5

# Offsets of WordNet 3.0.
PERSON = "00007846"
OFFENSIVE_USAGES = {"06717170", "06718862", "07124340"}  # Disparagement, ethnic slur, obscenity.
OFFENSIVE_GLOSS = re.compile(
    r"\b(slur|(offensive|derogatory|disparaging|obscene|vulgar) (term|name|word|slang))"
)
PERSON_FILE = 18  # The lexicographers' file noun.person.

# The only words that may mean a kind of person: ages, visible roles and figures from stories.
ALLOWED_PERSONS = frozenset(
    {"person", "man", "woman", "child", "baby", "toddler", "boy", "girl", "teenager", "friends"}
    | {"worker", "chef", "firefighter", "police officer", "construction worker", "farmer"}
    | {"astronaut", "pilot", "doctor", "teacher", "scientist", "mechanic", "waiter", "soldier"}
    | {"sailor", "lifeguard", "cowboy", "referee", "clown", "dj", "bride", "groom", "bridesmaid"}
    | {"santa claus", "dragon", "unicorn", "mermaid", "fairy", "wizard", "witch", "ghost"}
    | {"monster", "vampire", "zombie", "elf", "angel", "devil", "pirate", "knight", "ninja"}
    | {"princess", "genie", "infant", "newborn", "teen", "policeman", "santa"}
)

# Frequencies are on the Zipf scale: the logarithm of the uses in a billion words.
RAREST = 3.0  # About one use in WordNet's glosses, which cannot measure anything rarer.

WORDS = r"[a-z0-9][a-z0-9' -]*?"
ENTRY = re.compile(
    rf"(?P<added>\+)?(?P<name>{WORDS})(?:#(?P<sense>[1-9]\d*))?"
    r"(?: ~(?P<zipf>\d\.\d))?"
    rf"(?: \[(?P<phrase>{WORDS})\])?(?P<synonyms>(?: = {WORDS})*)"
)
PLURALS = ((r"s$", ""), (r"([osxz]|[cs]h)es$", r"\1"), (r"ies$", "y"))


class SelectionError(Exception):
    """The selection breaks a rule. The message has one line for each fault."""


@dataclass(frozen=True)
class Entry:
    name: str
    parent: str
    phrase: str
    synonyms: tuple[str, ...]
    sense: int | None
    zipf: float | None
    added: bool


@dataclass(frozen=True)
class Synset:
    file: int
    lemmas: tuple[str, ...]
    hypernyms: tuple[str, ...]
    usages: frozenset[str]
    gloss: str


class WordNet:
    """The nouns of a WordNet 3.0 database, with two counts of how often they are used."""

    def __init__(self, folder: Path) -> None:
        def lines(name: str) -> list[str]:
            text = (folder / name).read_text(encoding="utf-8")
            return [line for line in text.splitlines() if not line.startswith(" ")]

        self.synsets = dict(map(_synset, lines("data.noun")))
        self.index = {
            fields[0].replace("_", " "): fields[-int(fields[2]) :]
            for fields in map(str.split, lines("index.noun"))
        }
        self.singulars = {
            fields[0].replace("_", " "): fields[1].replace("_", " ")
            for fields in map(str.split, lines("noun.exc"))
        }
        self.tagged: Counter[tuple[str, int]] = Counter()  # By noun and number of its sense.
        self.tagged_words: Counter[str] = Counter()  # By word, in any part of speech.
        for key, number, count in map(str.split, lines("cntlist.rev")):
            word, kind = key.replace("_", " ").split("%")
            self.tagged_words[word] += int(count)
            if kind.startswith("1"):
                self.tagged[word, int(number)] += int(count)
        self.in_glosses: Counter[str] = Counter()  # Runs of one to three words.
        self.gloss_words = 0
        for part in ("noun", "verb", "adj", "adv"):
            for line in lines(f"data.{part}"):
                words = re.findall(r"[a-z0-9'-]+", line.partition(" | ")[2].lower())
                self.gloss_words += len(words)
                self.in_glosses.update(words)
                runs = (
                    " ".join(words[i : i + n]) for n in (2, 3) for i in range(len(words) - n + 1)
                )
                self.in_glosses.update(
                    run for run in runs if run in self.index or run[:-1] in self.index
                )

    def senses(self, name: str) -> list[tuple[str, int, str]]:
        """The lemma, number and offset of each sense of a name, then those of its singular."""
        forms = [name, name.replace(" ", "-"), name.replace(" ", ""), name.replace("-", "")]
        forms += [self.singulars.get(name, name)]
        forms += [re.sub(end, new, name) for end, new in PLURALS]
        return [
            (form, number, offset)
            for form in dict.fromkeys(forms)
            for number, offset in enumerate(self.index.get(form, ()), 1)
        ]

    def lineage(self, offset: str) -> set[str]:
        """A synset and all that are above it."""
        return {offset}.union(*map(self.lineage, self.synsets[offset].hypernyms))

    def refusal(self, name: str, offset: str) -> str | None:
        """Why a name may not have this sense, if it may not."""
        synset = self.synsets[offset]
        if synset.usages & OFFENSIVE_USAGES or OFFENSIVE_GLOSS.search(synset.gloss):
            return "is marked as offensive"
        is_person = synset.file == PERSON_FILE or PERSON in self.lineage(offset)
        if is_person and name not in ALLOWED_PERSONS:
            return "is a kind of person that is not allowed"
        return None

    def zipf(self, lemma: str, number: int) -> float:
        """Estimate how common one sense of a noun is.

        Its tagged uses are few, so the word's uses in the glosses are added, in the share that
        this sense has of the tagged ones.
        """
        tagged = self.tagged[lemma, number]
        weights = [1 / n for n in range(1, len(self.index[lemma]) + 1)]
        share = (tagged + 2 * weights[number - 1] / sum(weights)) / (self.tagged_words[lemma] + 2)
        uses = tagged + share * (self.in_glosses[lemma] + self.in_glosses[lemma + "s"])
        return max(RAREST, math.log10((uses + 1) / self.gloss_words * 1e9))


def _synset(line: str) -> tuple[str, Synset]:
    head, _, gloss = line.partition(" | ")
    fields = head.split()
    end = 4 + 2 * int(fields[3], 16)
    pointers = list(zip(fields[end + 1 :: 4], fields[end + 2 :: 4], strict=False))
    return fields[0], Synset(
        file=int(fields[1]),
        lemmas=tuple(lemma.replace("_", " ") for lemma in fields[4:end:2]),
        hypernyms=tuple(target for kind, target in pointers if kind in ("@", "@i")),
        usages=frozenset(target for kind, target in pointers if kind == ";u"),
        gloss=gloss.strip(),
    )


def read_selection(text: str) -> list[Entry]:
    """Parse a selection into a tree. Parents come first, which also rules out cycles."""
    entries: list[Entry] = []
    depths = {"": 0}
    owners: dict[str, str] = {}
    faults = []
    for number, line in enumerate(text.splitlines(), 1):
        if not line.strip() or line.startswith("#"):
            continue
        parent, _, rest = line.partition(": ")
        parent = "" if parent == "ROOTS" else parent
        if parent not in depths:
            faults.append(f"line {number}: the parent {parent!r} is not on an earlier line")
            continue
        if depths[parent] >= MAX_DEPTH:
            faults.append(f"line {number}: the tree is more than {MAX_DEPTH} deep")
        for item in rest.split(","):
            match = ENTRY.fullmatch(item.strip())
            if not match or (match["added"] and match["sense"]):
                faults.append(f"line {number}: cannot read {item.strip()!r}")
                continue
            name = match["name"]
            synonyms = tuple(match["synonyms"].split(" = ")[1:])
            for word in (name, *synonyms):
                if word in owners:
                    faults.append(f"line {number}: {word!r} is already used by {owners[word]!r}")
                owners[word] = name
            depths[name] = depths[parent] + 1
            sense = int(match["sense"]) if match["sense"] else None
            zipf = float(match["zipf"]) if match["zipf"] else None
            phrase, added = match["phrase"] or name, bool(match["added"])
            entries.append(Entry(name, parent, phrase, synonyms, sense, zipf, added))
    if faults:
        raise SelectionError("\n".join(faults))
    return entries


def choose_sense(
    entry: Entry, above: list[str], file: int | None, wordnet: WordNet
) -> tuple[str, int, str]:
    """The pinned sense, or else the commonest of those that suit the entry's place best.

    `above` has the senses of its ancestors, nearest first, and `file` is the lexicographers'
    file (animals, foods, artifacts and so on) that most of its siblings are in.
    """
    senses = wordnet.senses(entry.name)
    if not senses:
        raise SelectionError(f"WordNet lacks {entry.name!r}: mark it with + as an addition")
    if entry.sense:
        if entry.sense > len(senses):
            raise SelectionError(f"{entry.name!r} has no sense {entry.sense}")
        senses = [senses[entry.sense - 1]]
    allowed = [sense for sense in senses if not wordnet.refusal(entry.name, sense[2])]
    if not allowed:
        raise SelectionError(f"{entry.name!r} {wordnet.refusal(entry.name, senses[0][2])}")

    def rank(sense: tuple[str, int, str]) -> tuple[bool, ...]:
        synset = wordnet.synsets[sense[2]]
        shared = not entry.synonyms or any(word in synset.lemmas for word in entry.synonyms)
        under = not wordnet.lineage(sense[2]).isdisjoint(above)
        return (
            sense[2] not in above,
            under,
            shared,
            sense[0] in synset.lemmas,
            synset.file == file,
        )

    return max(allowed, key=rank)


def usual_files(entries: list[Entry], wordnet: WordNet) -> dict[str, int]:
    """For each parent, the lexicographers' file that holds most of its children's senses."""
    votes: dict[str, dict[int, float]] = {}
    for entry in entries:
        if entry.parent and not entry.added:
            senses = wordnet.senses(entry.name)
            for _, number, offset in senses:
                tally, file = votes.setdefault(entry.parent, {}), wordnet.synsets[offset].file
                tally[file] = tally.get(file, 0) + 1 / (number * len(senses))
    return {parent: max(tally, key=tally.__getitem__) for parent, tally in votes.items()}


def build(entries: list[Entry], wordnet: WordNet) -> str:
    """Join the selection with WordNet, and return the text of the table."""
    files = usual_files(entries, wordnet)
    above: dict[str, list[str]] = {"": []}
    rows = [COLUMNS]
    faults = []
    for entry in entries:
        above[entry.name] = above[entry.parent]
        # An addition or a synonym has no sense of its own, so one of the word's must be allowed.
        for word in (entry.name,) * entry.added + entry.synonyms:
            refusals = [wordnet.refusal(word, sense[2]) for sense in wordnet.senses(word)]
            if refusals and all(refusals):
                faults.append(f"{word!r} {refusals[0]}")
        offset, zipf = "", RAREST
        if not entry.added:
            try:
                lemma, number, offset = choose_sense(
                    entry, above[entry.parent], files.get(entry.parent), wordnet
                )
            except SelectionError as error:
                faults.append(str(error))
                continue
            above[entry.name] = [offset, *above[entry.parent]]
            zipf = wordnet.zipf(lemma, number)
        zipf = entry.zipf or zipf
        synonyms = ",".join(entry.synonyms)
        rows.append((entry.name, entry.parent, entry.phrase, f"{zipf:.1f}", synonyms, offset))
    if faults:
        raise SelectionError("\n".join(faults))
    return "".join("\t".join(row) + "\n" for row in rows)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--wordnet", type=Path, default=WORDNET, help="WordNet 3.0's folder")
    parser.add_argument("--selection", type=Path, default=HERE / "selection.txt")
    parser.add_argument("--output", type=Path, default=TABLE)
    options = parser.parse_args()
    if not (options.wordnet / "data.noun").is_file():
        sys.exit(f"No WordNet in {options.wordnet}: install wordnet-base, or pass --wordnet.")
    try:
        entries = read_selection(options.selection.read_text(encoding="utf-8"))
        table = build(entries, WordNet(options.wordnet))
    except (SelectionError, OSError) as error:
        sys.exit(str(error))
    options.output.write_text(table, encoding="utf-8", newline="\n")
    print(f"Wrote {len(entries):,} concepts to {options.output}.")


if __name__ == "__main__":
    main()
