"""`nplm demo`. Its text, demo.txt, is model-written messages of a bicycle shop's customers."""

from pathlib import Path

import click

from keras_nplm.cli.arguments import load_keyboard, load_language_model
from keras_nplm.cli.options import json_option
from keras_nplm.cli.output import print_json
from keras_nplm.utils.cleanup import create_temporary_directory

_TEXT_PATH = Path(__file__).with_suffix(".txt")
_PROMPTS = [
    "Can you check my rear ",
    "I need new brake ",
    "Do you sell tub",
    "My bottom ",
    "See you ",
]


@click.command("demo")
@json_option
def run_demo(as_json: bool) -> None:
    """Fine-tune en on a bicycle shop's messages, export it, and compare the suggestions."""
    language_model = load_language_model("en", needs_tensorflow=True)
    language_model.finetune(_TEXT_PATH, public_corpus=True)
    with create_temporary_directory() as directory:
        language_model.export(tflite_path := directory / "bicycles.tflite")
        keyboards = {"before": load_keyboard("en"), "after": load_keyboard(str(tflite_path))}
    suggestions = {
        prompt: {
            stage: [suggestion.word for suggestion in keyboard.suggest(prompt)]
            for stage, keyboard in keyboards.items()
        }
        for prompt in _PROMPTS
    }
    if as_json:
        return print_json(suggestions)
    prompt_width = max(map(len, _PROMPTS))
    click.echo(f"{'':>{prompt_width}}   {'Before':<36}After")
    for prompt, words in suggestions.items():
        before, after = ("  ".join(words[stage]) for stage in keyboards)
        click.echo(f"{prompt:>{prompt_width}}|  {before:<36}{after}")
