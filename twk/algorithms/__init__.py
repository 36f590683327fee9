"""One module for each estimator, and the base classes that run its generator of steps."""
