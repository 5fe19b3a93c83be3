# Snakemake applies this to every run, over any --profile, so it holds nothing about a site.
rerun-incomplete: true
nolock: true  # The workflow locks its results folder itself, in a way that no kill leaves behind.
scheduler: greedy  # The default solves an integer program every time a job ends.
