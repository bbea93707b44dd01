"""Measures the microseconds per keystroke as the vocabulary grows, with untrained weights."""

import tempfile
from pathlib import Path

from common import create_argument_parser, print_table
from keystroke_speed import list_keystroke_texts, measure_microseconds

from keras_nplm import Keyboard, LanguageModel, Vocabulary, build_model, export
from keras_nplm.training.recipes import get_recipe


def main() -> None:
    corpus = create_argument_parser(__doc__).parse_args().corpus
    preset_vocabulary = LanguageModel.from_preset("en").vocabulary
    words = [*preset_vocabulary.words, *preset_vocabulary.lexicon]
    texts = list_keystroke_texts(Keyboard("en"), corpus / "valid.txt")[::4]

    rows = []
    for size in (16_000, 100_000):
        counts = [10**8 // rank for rank in range(1, size + 1)]  # Zipf's law.
        vocabulary = Vocabulary(dict(zip(words, counts, strict=False)))
        network = build_model(size, word_counts=counts, **get_recipe("keyboard", 10**8).network)
        with tempfile.TemporaryDirectory() as temporary_directory:
            export(network, path := Path(temporary_directory, "m.tflite"), vocabulary)
            rows.append([size, f"{measure_microseconds(Keyboard(path).suggest, texts):.0f}"])
    print_table(["Words", "Microseconds"], rows)


if __name__ == "__main__":
    main()
