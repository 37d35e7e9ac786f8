"""Examples that optimise by gradients."""
