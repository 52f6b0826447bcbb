"""The front-ends of the LFST paper: Morlet wavelets, superlets, LFST, and its threshold LAHT."""
