"""From a chat export to a compared, exported model: python chat_to_keyboard.py CHAT [SENDER]

CHAT is a WhatsApp or Telegram export, and SENDER the name of the person whose keyboard it becomes.
"""

import sys

from keras_nplm import Keyboard, LanguageModel, compare, open_text

sender = sys.argv[2] if len(sys.argv) > 2 else None
messages = list(open_text(sys.argv[1], sender=sender).read_lines())
# The latest tenth is not trained on, so it stands for the messages that are yet to be typed.
boundary = len(messages) * 9 // 10

lm = LanguageModel.from_preset("en")
report = lm.finetune(lines=messages[:boundary])
print("Words to review:", {w: report["added_word_counts"][w] for w in report["unknown_words"]})
lm.save("chat.keras")
lm.export("chat.tflite")

comparison = compare("en", "chat.tflite", lines=messages[boundary:], plot="chat.png")
savings = comparison["metrics"]["keystroke_savings"]
print(f"Keystroke savings: {savings['first']:.1f}% before, {savings['second']:.1f}% after")
print("The new model is better:", savings["better"] == "second")
print([suggestion.word for suggestion in Keyboard("chat.tflite").suggest("I would l")])
