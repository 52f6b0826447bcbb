"""Pretraining: pieces of audio, a teacher's targets for them, and a student that learns to predict those."""
