"""What is measured on a trained cell. Each measure is a function that gives one small table."""
