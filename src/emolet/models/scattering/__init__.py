"""The heads of the K-transform paper."""
