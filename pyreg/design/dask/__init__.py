"""The model frame and the source of blocks for a Dask frame. Dask is imported only when one is given."""
