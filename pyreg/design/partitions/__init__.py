"""A Dask frame as a table, and passes over its partitions."""
