"""Running a study's jobs as Snakemake would, in forks of this process, which need not import torch again."""

import multiprocessing
import sys

import torch._dynamo  # noqa: F401  Optimisers import this, which would take each fork seconds.

from emolet.config.study import Study
from emolet.pipeline import jobs, stages
from emolet.pipeline.graph import Graph, missing
from emolet.pipeline.snapshots import write_snapshot
from tests.small_corpus import TINY

SCRIPTS = {
    stages.Dataset: jobs.prepare_clips,
    stages.Split: jobs.split_clips,
    stages.Features: jobs.cache_features,
    stages.Generated: jobs.generate_examples,
    stages.Cell: jobs.train_cell,
    stages.Measure: jobs.measure_cell,
}


def config_of(table, **changes):
    study = {"corpora": {"mine": {"manifest": str(table)}}, "systems": ["stft"], "seeds": 1, "device": "cpu"}
    rest = {"training": TINY["training"] | {"epochs": 2}, "final_models": False, "measures": []}
    return TINY | study | rest | changes


def graph_of(table, **changes):
    return Graph(Study.parse(config_of(table, **changes)))


def start(graph, job, before=lambda: None):
    def main():
        sys.argv[1:] = str(write_snapshot(graph)), str(job.file)
        before()
        SCRIPTS[type(job)]()

    process = multiprocessing.get_context("fork").Process(target=main)
    process.start()
    return process


def run(graph, job, before=lambda: None):
    process = start(graph, job, before)
    process.join()
    return process.exitcode


def run_all(graph):
    assert not any(run(graph, job) for job in missing(graph.targets()))
    return graph
