"""A keyboard for one domain: python fine_tune.py TEXT [PRESET]."""

import sys

from keras_nplm import Keyboard, LanguageModel

lm = LanguageModel.from_preset(sys.argv[2] if len(sys.argv) > 2 else "en")
print(lm.finetune(sys.argv[1])["keystroke_savings"])
lm.export("domain.tflite")

keyboard = Keyboard("domain.tflite", memory="keyboard.memory")
keyboard.learn("Please ask Zuri.")
print([suggestion.word for suggestion in keyboard.suggest("Please ask Zu", k=1)])
print([suggestion.word for suggestion in keyboard.suggest("I would ", k=1)])
