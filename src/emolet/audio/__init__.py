"""From an audio file to the samples that a model sees, the same in training and in prediction."""
