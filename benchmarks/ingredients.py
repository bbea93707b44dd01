"""Measures the validation perplexity of the `modern` recipe without each of its components."""

import dataclasses
from collections.abc import Iterator
from typing import Any

from common import create_argument_parser, print_table

from keras_nplm import train
from keras_nplm.training.recipes import get_recipe

# The arguments of `build_model`, or the weight decay, that each row overrides.
ABLATIONS: dict[str, dict[str, Any]] = {
    "The full recipe": {},
    "Without `recall_context`": {"recall_context": False},
    "Without `recall_context` and the context averages": {
        "recall_context": False,
        "window_size": None,
        "context_size": 3,
    },
    "Without `recall_context` and tied embeddings": {
        "recall_context": False,
        "tie_embeddings": False,
    },
    "Without `gated` hidden units": {"gated": False},
    "Without the residual block": {"num_blocks": 0},
    "Without `dropout` and `input_dropout`": {"dropout": 0, "input_dropout": 0},
    "Without `word_dropout`": {"word_dropout": 0},
    "Without weight decay": {"weight_decay": 0},
    "With `num_sampled=256` instead of 2,048": {"num_sampled": 256},
}


def main() -> None:
    parser = create_argument_parser(__doc__)
    parser.add_argument("--epochs", type=int, default=3)
    parser.add_argument(
        "--rows", type=int, nargs="+", default=range(len(ABLATIONS)), help="zero-based row indices"
    )
    arguments = parser.parse_args()
    modern_recipe = get_recipe("modern", 10**6)

    def generate_rows() -> Iterator[tuple[str, str]]:
        for name, overrides in (list(ABLATIONS.items())[row] for row in arguments.rows):
            network = {**modern_recipe.network, **overrides}
            weight_decay = network.pop("weight_decay", modern_recipe.weight_decay)
            model = train(
                arguments.corpus / "train.txt",
                dataclasses.replace(
                    modern_recipe, network=network, weight_decay=weight_decay, mixture=None
                ),
                valid=arguments.corpus / "valid.txt",
                epochs=arguments.epochs,
                pretokenized=True,
                public_corpus=True,
                verbose=False,
            )
            yield name, f"{model.card['validation_perplexity']:.1f}"

    print_table(["Configuration", "Validation perplexity"], generate_rows())


if __name__ == "__main__":
    main()
