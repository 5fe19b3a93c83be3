# Snakemake applies this to every run, over any --profile, so it holds nothing about a site.
rerun-incomplete: true
scheduler: greedy  # The default solves an integer program every time a job ends.
