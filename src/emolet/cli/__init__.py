"""One module a command of `emolet`."""
