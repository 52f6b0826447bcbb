"""Where the workflow's own files lie, and where its rules write."""

from pathlib import Path

_PACKAGE = Path(__file__).parents[1]
# A wheel carries the workflow inside the package; a checkout has it at its root.
ROOT = _PACKAGE / "workflow" if (_PACKAGE / "workflow").is_dir() else _PACKAGE.parents[1]
SNAKEFILE = ROOT / "Snakefile"
SCRIPTS = ROOT / "workflow_scripts"
BASE_CONFIG = Path("config/config.yaml")

RESULTS = Path("results")
PUBLISHED = RESULTS / "published"
MODELS = RESULTS / "models"
WEIGHTS = RESULTS / "weights"
SCRATCH = Path(".snakemake/emolet")
# Tells the jobs of a run where its record is.
RUN_VARIABLE = "EMOLET_RUN"

# Snakemake deletes a job's outputs before it runs the job again. So a costly job declares only this empty
# marker, and keeps its checkpoint and its finished work.
MARKER = "done"
MARKERS = {
    "download_corpus": "results/downloads/{corpus}/{fingerprint}/done",
    "decode_audio": "results/audio/{dataset}/{fingerprint}/done",
    "prepare_clips": "results/clips/{dataset}/{fingerprint}/done",
    "list_attributes": "results/attributes/{dataset}/{fingerprint}/done",
    "pool_clips": "results/pools/{dataset}/{fingerprint}/done",
    "split_clips": "results/splits/{dataset}/{protocol}/seed{seed}-{fingerprint}/done",
    "cut_pieces": "results/pieces/{corpora}/{fingerprint}/done",
    "cache_targets": "results/targets/{corpora}/{fingerprint}/done",
    "pretrain": "results/pretrained/{name}/{fingerprint}/done",
    "cache_features": "results/features/{dataset}/{frontend}/{fingerprint}/done",
    "generate_examples": "results/generated/{dataset}/{protocol}/{frontend}/seed{seed}-{fingerprint}/done",
    "train_cell": "results/cells/{dataset}/{protocol}/{system}/seed{seed}-{fingerprint}/done",
    "measure_cell": (
        "results/cells/{dataset}/{protocol}/{system}/seed{seed}-{cell}/{measure}-{fingerprint}.done"
    ),
}


def result_of(marker: str | Path) -> Path:
    """The folder that a marker stands for, or a measure's file. Any other path stands for itself."""
    path = Path(marker)
    if path.suffix == f".{MARKER}":
        return path.with_suffix(".parquet")
    return path.parent if path.name == MARKER else path


def final_model(dataset: str, system: str) -> Path:
    return MODELS / dataset / f"{system}.safetensors"


def log_of(marker: str | Path) -> Path:
    result = result_of(marker)
    stage, *rest = result.relative_to(RESULTS).parts
    if result.suffix == ".parquet":
        stage, rest[-1] = "measures", result.stem
    return Path(f"{RESULTS.joinpath('logs', stage, *rest)}.log")


def here_or_shipped(name: str) -> str:
    """A study or profile under `config/` that this folder lacks is taken from the package."""
    path = Path(name)
    # Whoever names the base config means a file of their own, and must not get the demo in its place.
    shipped = path.parts[:1] == ("config",) and path != BASE_CONFIG and (ROOT / path).exists()
    return str(ROOT / path) if shipped and not path.exists() else name


def users_snakefile(folder: Path = Path()) -> Path | None:
    """A workflow in this folder that builds on emolet's."""
    for path in (folder / "Snakefile", folder / "workflow/Snakefile"):
        if path.is_file() and b"emolet.SNAKEFILE" in path.read_bytes():
            return path
    return None
