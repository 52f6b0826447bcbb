"""The style of all figures, and figures that stand apart from any one section."""
