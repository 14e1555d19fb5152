"""The paper's model: motion maps, the mixed-state field, its fit, sampler and normaliser."""
