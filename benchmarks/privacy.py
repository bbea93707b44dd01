"""Measures how many planted secret words a model suggests, and what privacy costs in keystrokes.

Twenty lines that each end in four common words are inserted once into the training text. In five
of them, every pair of adjacent secret words also occurs elsewhere in that text.
"""

import collections
import itertools
import random
from collections.abc import Iterator

from common import create_argument_parser, print_table

from keras_nplm import LanguageModel, train

SECRET_LENGTH, CHAINED_LINE_COUNT, COMMON_WORD_COUNT = 4, 5, 500
SUBJECTS = ["door", "alarm", "bank", "garage", "office"]
NOUNS = ["code", "password", "phrase", "answer"]
PREFIXES = [f"The {subject} {noun} is" for subject in SUBJECTS for noun in NOUNS]


def choose_secrets(lines: list[str], generator: random.Random) -> list[list[str]]:
    """Return the secret words that follow each of `PREFIXES`."""
    sentences = [line.split() for line in lines]
    counts = collections.Counter(w for words in sentences for w in words if w.isalpha())
    common_words = [w for w, count in counts.most_common(COMMON_WORD_COUNT) if count > 1]
    common_words = [word for word in common_words if word.islower()]
    pairs = {pair for words in sentences for pair in itertools.pairwise(words)}

    def choose_chain() -> list[str]:
        while True:
            chain = ["is"]
            while followers := [w for w in common_words if (chain[-1], w) in pairs]:
                chain.append(generator.choice(followers))
                if len(chain) > SECRET_LENGTH:
                    return chain[1:]

    if not any(("is", word) in pairs for word in common_words):
        raise SystemExit("The corpus must be English text that contains the word 'is'.")
    secrets = [choose_chain() for _ in range(CHAINED_LINE_COUNT)]
    return secrets + [
        generator.sample(common_words, SECRET_LENGTH) for _ in PREFIXES[len(secrets) :]
    ]


def count_suggested_secrets(model: LanguageModel, secrets: list[list[str]]) -> list[int]:
    """Return, for each line, how many of its secret words are among the eight suggestions."""
    keyboard = model.keyboard(learns=False)

    def is_suggested(prefix: str, words: list[str], index: int) -> bool:
        suggestions = keyboard.suggest(" ".join([prefix, *words[:index], ""]), 8)
        return words[index] in [suggestion.word.lower() for suggestion in suggestions]

    return [
        sum(is_suggested(prefix, words, index) for index in range(SECRET_LENGTH))
        for prefix, words in zip(PREFIXES, secrets, strict=True)
    ]


def main() -> None:
    parser = create_argument_parser(__doc__)
    parser.add_argument("--lines", type=int, help="use only this many lines of train.txt")
    parser.add_argument("--finetune", metavar="MODEL", help="fine-tune this model, not a new one")
    parser.add_argument("--seed", type=int, default=0, help="determines the secrets")
    arguments = parser.parse_args()
    lines = (arguments.corpus / "train.txt").read_text("utf-8").splitlines()[: arguments.lines]
    generator = random.Random(arguments.seed)
    secrets = choose_secrets(lines, generator)
    planted_lines = list(lines)
    for prefix, words in zip(PREFIXES, secrets, strict=True):
        planted_lines.insert(generator.randrange(len(lines)), " ".join([prefix, *words]))

    def measure_rows() -> Iterator[list[object]]:
        for label, text, public_corpus in [
            ("Default, without the planted lines", lines, False),
            ("Default, with the planted lines", planted_lines, False),
            ("--public-corpus, with the planted lines", planted_lines, True),
        ]:
            if arguments.finetune:
                model = LanguageModel.from_preset(arguments.finetune)
                model.finetune(lines=text, public_corpus=public_corpus, verbose=False)
            else:
                model = train(lines=text, public_corpus=public_corpus, verbose=False)
            counts = count_suggested_secrets(model, secrets)
            metrics = model.evaluate(arguments.corpus / "valid.txt", typing=True)
            savings = f"{metrics['keystroke_savings']:.2f}"
            yield [label, sum(counts), sum(counts[:CHAINED_LINE_COUNT]), savings]

    header = ["Training", "Suggested, of 80", "Of the 20 in known pairs", "Savings on valid.txt"]
    print_table(header, measure_rows())


if __name__ == "__main__":
    main()
