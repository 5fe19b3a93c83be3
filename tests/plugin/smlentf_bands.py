import numpy as np

from smlentf import Annotator, FeatureSet, Recipe, Scores, Segment


class Bands(FeatureSet):
    name, label, version = "bands", "band levels", 1
    band_count: int = 24  # A setting: --config band_count=12

    def segments(self, audio):
        edges = np.geomspace(40, 7000, self.band_count + 1)
        for start, end, signal in audio.pieces(10):
            hertz = np.fft.rfftfreq(len(signal), 1 / 16_000)
            power, _ = np.histogram(hertz, edges, weights=abs(np.fft.rfft(signal)) ** 2)
            yield Segment(start, end, {"levels": np.log(power / len(signal) ** 2 + 1e-9)})


class Nearest(Annotator):
    name, label = "nearest", "nearest tracks"
    neighbours: int = 5

    def fit(self, views, labels):
        return {"points": np.hstack([*views.values()]), "tags": labels.matrix}

    def predict(self, state, views):
        points = np.hstack([*views.values()])
        distances = np.square(state["points"]).sum(axis=1) - 2 * points @ state["points"].T
        return Scores(state["tags"][distances.argsort()[:, : self.neighbours]].mean(axis=1))


PARTS = [
    Bands,
    Nearest,
    Recipe("bands", "Band levels", features=("bands",), annotator="nearest"),
    Recipe("both", "Cortical and bands", features=("cortical", "bands"), annotator="kernel"),
]
