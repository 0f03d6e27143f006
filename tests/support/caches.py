"""The slow tests build more than a disk holds. So each process has a cache of its own, and clears it between files."""

import os
import shutil

from envbuild.cache import Cache

ROOM = 30e9  # what the largest file of tests needs, beside the other process
CHEAPEST_FIRST = ("engine", "blobs")  # unpacking again takes seconds; downloading and packing take minutes


def use_own_cache():
    """The first process keeps the cache of `make test`."""
    if (worker := os.environ.get("PYTEST_XDIST_WORKER", "gw0")) != "gw0":
        os.environ["ENVBUILD_CACHE"] += f"-{worker}"


def make_room(cache: Cache, room=ROOM):
    for name in CHEAPEST_FIRST:
        if (cache.root / name).exists() and shutil.disk_usage(cache.root).free < room:
            with cache.in_use(alone=True):
                shutil.rmtree(cache.root / name)
