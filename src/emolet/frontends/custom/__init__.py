"""A front-end of the user's own: importing it, and checking that it keeps the contract."""
