# What the report calls the published datasets that have no built-in name.
names:
  emodb_speech: EMO-DB cut to speech
