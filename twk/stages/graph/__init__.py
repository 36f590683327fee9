"""The stages of `ShapeTKMeans`: the k-NN graph of cells, candidate partitions, and the selection among them."""
