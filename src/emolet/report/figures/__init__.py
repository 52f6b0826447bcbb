"""Pictures of arrays and tables. They know nothing of torch."""
