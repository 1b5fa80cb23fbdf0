"""An explanation of a verdict."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Finding:
    """A likely cause and its remedy. It rests on float64 estimates; only a verdict is proven."""

    code: str
    """Stable, for programs to test; the sentences may change."""
    cause: str
    remedy: str

    def __str__(self) -> str:
        return f"{self.cause} {self.remedy}"
