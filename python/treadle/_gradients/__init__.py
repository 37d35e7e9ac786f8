"""The tape, and what is built on its gradients: checks, optimisers and torch functions."""
