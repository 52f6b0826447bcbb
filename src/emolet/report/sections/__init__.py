"""The sections of the report that any study gets."""
