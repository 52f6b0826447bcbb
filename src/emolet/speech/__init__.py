"""Finding the speech in a clip, so that pauses, clicks and gain do not decide a prediction."""
