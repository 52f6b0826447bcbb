"""Speech emotion recognition with learnable time-frequency front-ends."""

__version__ = "0.1.0.dev0"
