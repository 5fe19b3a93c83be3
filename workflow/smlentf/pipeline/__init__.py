"""Plan the workflow's jobs, guard its results folder, and launch it."""
