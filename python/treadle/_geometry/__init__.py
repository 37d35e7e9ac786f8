"""Meshes, box trees and hash grids. Their queries are in `treadle._library`."""
