"""The spectro-temporal emotion encoder of the LFST paper."""
