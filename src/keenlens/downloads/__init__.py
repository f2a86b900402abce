"""URL lists to one folder a class."""

from keenlens.downloads.job import Fetched, fetch
from keenlens.downloads.limits import Limits

__all__ = ["Fetched", "Limits", "fetch"]
