"""The tables and figures of a study, and the page that holds them. Nothing here reads audio or torch."""
