"""A keyboard for a language of your own: python new_keyboard.py TEXT LANGUAGE"""

import sys

from keras_nplm import Keyboard, LanguageModel, train

# For a language that spells with digits or punctuation, add word_characters="7·-".
train(sys.argv[1], language=sys.argv[2]).save("new_keyboard.keras")

model = LanguageModel.from_preset("new_keyboard.keras")
print(model.generate(seed=0))
model.export("new_keyboard.tflite")
print([suggestion.word for suggestion in Keyboard("new_keyboard.tflite").suggest("I would l")])
