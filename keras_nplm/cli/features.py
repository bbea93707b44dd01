"""`nplm features`."""

import click

from keras_nplm.cli.arguments import list_model_files, load_language_model
from keras_nplm.utils.atomic_write import validate_output_path


@click.command("features")
@click.argument("model")
@click.option(
    "-o", "--output", required=True, metavar="OUT", help="The file or directory to write."
)
@click.option(
    "--format",
    type=click.Choice(["word2vec", "projector"]),
    default="word2vec",
    show_default=True,
    help="A text file that gensim loads, or a directory for TensorBoard's projector.",
)
def run_features(model: str, output: str, format: str) -> None:
    """Write the feature vectors of MODEL's words."""
    validate_output_path(output, list_model_files(model))
    language_model = load_language_model(model)
    from keras_nplm.explain.features import write_projector, write_word2vec

    write_features = write_word2vec if format == "word2vec" else write_projector
    write_features(language_model.network, language_model.vocabulary, output)
