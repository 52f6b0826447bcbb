"""The learnable Wigner-Ville K-transform."""
