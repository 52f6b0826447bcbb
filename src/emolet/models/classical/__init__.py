"""Models that are fitted in one go: the SVM and the linear probe."""
