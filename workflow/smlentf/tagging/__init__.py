"""Trained models, and what people do with them."""
