"""Where a collection comes from: a table, a public set or the synthetic demo."""
