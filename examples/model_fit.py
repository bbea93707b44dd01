"""The paper's model, with stock `compile` and `fit`: python model_fit.py TEXT"""

import sys

from keras_nplm import Keyboard, Vocabulary, build_model, export

vocabulary = Vocabulary.from_text(sys.argv[1], max_size=10_000)
contexts, targets = vocabulary.windows(sys.argv[1], context_size=4)

model = build_model(
    vocabulary_size=len(vocabulary),
    context_size=4,
    embedding_dim=60,
    hidden_dim=50,
    direct_connections=True,
    num_sampled=128,
)
model.compile()
model.fit(contexts, targets, batch_size=64, epochs=5, validation_split=0.05, verbose=2)

export(model, "model_fit.tflite", vocabulary=vocabulary)
print([suggestion.word for suggestion in Keyboard("model_fit.tflite").suggest("I would l")])
