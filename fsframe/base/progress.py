"""Progress bars, on standard error or in the notebook."""

from typing import Any


def progress_bar(total: int | None, description: str, enabled: bool) -> Any:
    """A tqdm bar, which does nothing unless enabled."""
    if enabled:
        from tqdm.auto import tqdm
    else:
        from tqdm import tqdm  # type: ignore[assignment]
    return tqdm(total=total, desc=description, disable=not enabled, leave=False)
