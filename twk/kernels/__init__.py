"""Numerical primitives: JIT decorators, SIMD, block loading, hashing, distances, sampling, PCA and the thread pool."""
