"""The layers around an LSTM, in a plain `keras.Model`: python own_model.py TEXT"""

import sys

import keras

from keras_nplm import Keyboard, SampledOrFullSoftmax, Vocabulary, WordFeatureLookup, export

vocabulary = Vocabulary.from_text(sys.argv[1], max_size=10_000)
contexts, targets = vocabulary.windows(sys.argv[1], context_size=6)

context = keras.Input((6,), dtype="int32")
target = keras.Input((), dtype="int32")
lookup = WordFeatureLookup(len(vocabulary), 64)
# Only an unrolled LSTM converts to TFLite's built-in operators.
state = keras.layers.LSTM(64, unroll=True)(lookup(context))
softmax = SampledOrFullSoftmax(len(vocabulary), 32, vocabulary.counts, tied_to=lookup)

# Given the targets, the layer adds their loss: sampled in training, exact in validation.
trainer = keras.Model([context, target], softmax(state, targets=target))
trainer.compile(optimizer=keras.optimizers.Adam(0.01))
trainer.fit([contexts, targets], batch_size=64, epochs=3, verbose=2)

predictor = keras.Model(context, softmax(state))
export(predictor, "own_model.tflite", vocabulary=vocabulary)
print([suggestion.word for suggestion in Keyboard("own_model.tflite").suggest("I would l")])
