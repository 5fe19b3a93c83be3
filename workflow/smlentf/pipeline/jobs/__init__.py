"""Entry points of the workflow's jobs: each module has a `run` that reads and writes files."""
