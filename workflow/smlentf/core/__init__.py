"""Define what every layer shares: tracks, arrays, settings, errors and limits."""
