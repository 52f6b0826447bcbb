"""What the page says of each system and term. The texts are in glossary.yaml."""

from pathlib import Path

import yaml

from emolet.config.builtin.ablations import ABLATIONS, STEPS
from emolet.evaluation.comparisons import Comparison
from emolet.evaluation.names import with_remarks

_TEXTS = yaml.load(Path(__file__).with_name("glossary.yaml").read_bytes(), yaml.BaseLoader)
PROTOCOLS: dict[str, str] = _TEXTS["protocols"]
TERMS: dict[str, str] = _TEXTS["terms"]


def described(comparison: Comparison, system: str) -> str:
    """The system's front-end and model, from the settings that its cells stored."""
    settings, sentences = comparison.settings(system), []
    for part, heading in {"frontend": "Front-end", "model": "Model"}.items():
        own = settings[part]
        if kind := own.get("kind"):
            source = own.get("import_path") or (own.get("encoder") if part == "frontend" else "")
            remarks = [source, "frozen" if own.get("learnable") is False else ""]
            remarks += [f"without {name}" for name in own.get("without", [])]
            sentences.append(f"{heading}: {with_remarks(_TEXTS[part].get(kind, kind), *remarks)}.")
    if change := ABLATIONS.get(system) or (STEPS.get(system) if system != "lfst" else None):
        sentences.append(f"Changed: {change}.")
    if comparison.adapted(system):
        sentences.append("It adapts to unlabelled clips of each test speaker.")
    return " ".join(sentences)
