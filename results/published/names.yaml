# What the report calls the published datasets that have no built-in name.
names:
  emodb_10fold: EMO-DB in ten folds
  emodb_speech: EMO-DB cut to speech
