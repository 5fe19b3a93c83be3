"""List the examples that each command's --help ends with."""

EXAMPLES = {
    "check": ["Music", "Music --aliases aliases.yaml"],
    "train": [
        "Music --model my.smlentf",
        "Music calm.m3u --model my.smlentf --system cortical",
        "rekordbox.xml --model crates.smlentf --config tag_columns=playlist",
    ],
    "evaluate": ["tracks.csv --model my.smlentf", "Music --starter"],
    "tag": [
        "Music --write",
        "song.mp3 --model my.smlentf --explain",
        "new --model crates.smlentf --top 1 --playlists sorted.xml",
        "new --model my.smlentf --out sheet.xlsx",
    ],
    "undo": ["", "--list", "3 --in Music"],
    "search": [
        "calm --not sad --in Music --minutes 60 --playlist calm.m3u8",
        "--like song.mp3 --in Music --where bpm=90..110",
    ],
    "review": ["Music", "Music --model my.smlentf"],
    "cache": ["--prune"],
    "run": ["demo", "tracks.csv --out results/mine --config systems=smlentf,cortical"],
}


def example_lines(command: str) -> list[str]:
    """Return a command's examples as they are typed."""
    return [f"smlentf {command} {arguments}".rstrip() for arguments in EXAMPLES[command]]


def examples(command: str) -> str:
    """Return a command's examples. Typer keeps lines apart only with a blank one between them."""
    return "\n\n".join(["Examples:", *example_lines(command)])
