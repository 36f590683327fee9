"""Row sources: in memory, streamed and on Dask."""
