from smlentf.pipeline.embedding_jobs import EmbeddingJobs
from smlentf.pipeline.plan import Plan
from smlentf.systems.configure import resolve


def planned(results, **settings):
    return EmbeddingJobs(Plan(resolve({"collection": "demo", "results": results, **settings})))


def test_values_of_k_share_a_job_but_not_on_a_cluster(tmp_path):
    jobs = planned(tmp_path, dimensions=[5, 10])
    assert jobs.of("mle", 1, on_cluster=False) == ["mle/fold1-k5-k10"]
    assert jobs.of("mle", 1, on_cluster=True) == ["mle/fold1-k5", "mle/fold1-k10"]
    assert jobs.of("cortical", 1, on_cluster=False) == []


def test_a_new_k_costs_only_itself(tmp_path):
    (folder := tmp_path / "work/embeddings/mle").mkdir(parents=True)
    for name in ("fold1-k5-k20", "fold1-k5", "fold1-k10-k30", "fold10-k10"):
        (folder / f"{name}.npz").touch()
    jobs = planned(tmp_path, dimensions=[5, 10, 20, 40])
    assert jobs.of("mle", 1, on_cluster=False) == ["mle/fold1-k5-k20", "mle/fold1-k10-k40"]


def test_a_variant_waits_only_for_its_own_k(tmp_path):
    variant = {"system": "smlentf", "projection": "pinv", "dimensions": [10]}
    settings = {"variants": {"one": variant}, "systems": ["smlentf", "one"]}
    jobs = planned(tmp_path, dimensions=[5, 10, 20], **settings)
    assert jobs.of("one", 0, on_cluster=False) == ["smlentf/fold0-k10"]
    assert jobs.of("smlentf", 0, on_cluster=False) == ["smlentf/fold0-k5-k20", "smlentf/fold0-k10"]
