"""The workflow's side: its plan, its jobs, its folder and its launcher."""
