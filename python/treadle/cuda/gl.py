"""PyCUDA's module for OpenGL sharing has no counterpart."""

raise ImportError("Treadle leaves out PyCUDA's gl, its module for OpenGL sharing")
