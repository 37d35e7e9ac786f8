"""Meshes, trees of boxes and hash grids, beside Warp's."""
