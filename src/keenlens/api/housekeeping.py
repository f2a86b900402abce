"""Showing and clearing the cache."""

from contextlib import closing

from keenlens.features.cache import Cache, size_limit
from keenlens.results import CacheUse
from keenlens.storage import cache_folder


def cache(*, clear: bool = False) -> CacheUse:
    """How much the cache of features and thumbnails holds, after emptying it if `clear`. Downloaded weights stay."""
    with closing(Cache()) as store:
        if clear:
            store.clear()
        return CacheUse(cache_folder(), *store.measure(), size_limit())
