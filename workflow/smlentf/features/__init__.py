"""Audio to features. A feature set is a module with `extract(audio, **settings)`."""
