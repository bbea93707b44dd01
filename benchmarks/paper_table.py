"""Trains the models of Bengio et al. (2003) on the Brown corpus, and compares the perplexities."""

from collections.abc import Iterator

import numpy as np
from common import create_argument_parser, print_table, read_pretokenized_corpus

from keras_nplm import train
from keras_nplm.ngram import InterpolatedTrigram, KneserNey

# The test perplexities in the paper's table 1.
PAPER_PERPLEXITIES = {"Kneser-Ney": 321, "Interpolated trigram": 336} | {
    f"mlp{index}": perplexity
    for index, perplexity in enumerate([268, 257, 310, 272, 279, 259, 293, 270, 276, 252], 1)
}


def main() -> None:
    corpus = create_argument_parser(__doc__).parse_args().corpus
    vocabulary, train_ids, valid_ids = read_pretokenized_corpus(corpus)
    test_ids = np.concatenate(list(vocabulary.stream(corpus / "test.txt")))

    def compute_perplexity(model: KneserNey | InterpolatedTrigram) -> float:
        return float(np.exp(-np.log(model.probabilities(test_ids)).mean()))

    kneser_ney_perplexity = compute_perplexity(KneserNey(train_ids, len(vocabulary), 5))

    def measure_models() -> Iterator[tuple[str, float]]:
        yield "Kneser-Ney", kneser_ney_perplexity
        trigram = InterpolatedTrigram(train_ids, len(vocabulary), valid_ids)
        yield "Interpolated trigram", compute_perplexity(trigram)
        # Each even recipe is the network of the preceding one, mixed with the trigram.
        for index in range(2, 11, 2):
            model = train(
                corpus / "train.txt",
                f"mlp{index}",
                valid=corpus / "valid.txt",
                pretokenized=True,
                public_corpus=True,
                verbose=False,
            )
            for name, network_only in [(f"mlp{index - 1}", True), (f"mlp{index}", False)]:
                metrics = model.evaluate(corpus / "test.txt", network_only=network_only)
                yield name, metrics["perplexity"]

    print_table(
        ["Model", "Test perplexity", "Ratio to Kneser-Ney", "Paper's ratio", "Paper's perplexity"],
        (
            (
                name,
                f"{perplexity:.1f}",
                f"{perplexity / kneser_ney_perplexity:.3f}",
                f"{PAPER_PERPLEXITIES[name] / PAPER_PERPLEXITIES['Kneser-Ney']:.3f}",
                PAPER_PERPLEXITIES[name],
            )
            for name, perplexity in measure_models()
        ),
    )


if __name__ == "__main__":
    main()
