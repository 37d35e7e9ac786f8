"""The kernel language's front end: it walks Python's syntax tree and calls the builder in C."""
