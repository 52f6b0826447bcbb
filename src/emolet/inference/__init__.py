"""Using a trained model: its file, predictions on recordings, and export."""
