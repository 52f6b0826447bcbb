"""Pretrained speech encoders: finding their files, and running them."""
