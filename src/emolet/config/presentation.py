"""The keys that change how results are shown, and never what is trained."""

from collections.abc import Collection
from typing import Annotated

from pydantic import StringConstraints

from emolet.config.settings import Settings, unknown
from emolet.errors import InputError


class Presentation(Settings):
    """`reference` is the system that others are compared with. `names` are for tables and figures."""

    reference: str | None = None
    """The system that others are compared with: by default `lfst`, or else the first."""
    names: dict[str, Annotated[str, StringConstraints(strip_whitespace=True, min_length=1)]] = {}
    """Display names of systems, datasets and protocols, as in `{lfst: LFST (ours)}`."""

    def check_reference(self, systems: Collection[str]) -> None:
        if self.reference is not None and self.reference not in systems:
            raise InputError(
                f"config key reference: it must be a system of the study: "
                f"{unknown('system', self.reference, systems)}"
            )

    def check_names(self, known: Collection[str]) -> None:
        for name in self.names:
            if name not in known:
                raise InputError(f"config key names: {unknown('system, dataset or protocol', name, known)}")
