"""A Dask cluster, as an executor. Its workers write files; only the driver commits them."""

from collections.abc import Iterator
from concurrent.futures import Executor
from contextlib import contextmanager

from evalmart.core.errors import RefusedError

_PATIENCE_S = 30


@contextmanager
def cluster_executor(address: str | None) -> Iterator[Executor | None]:
    if address is None:
        yield None
        return
    try:
        from distributed import Client
    except ImportError:
        raise RefusedError("--cluster needs Dask. Install evalmart with its `cluster` extra.") from None
    try:
        client = Client(address, timeout=_PATIENCE_S, set_as_default=False)
    except (OSError, ValueError) as error:
        raise RefusedError(f"No Dask scheduler answers at {address}: {error}") from None
    with client:
        try:
            client.wait_for_workers(1, timeout=_PATIENCE_S)
        except TimeoutError:
            raise RefusedError(f"The Dask scheduler at {address} has no workers.") from None
        # Not pure: each attempt writes files of its own, so a result must never be reused.
        yield client.get_executor(pure=False)
