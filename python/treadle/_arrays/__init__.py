"""treadle.array, and the exchange of memory with other libraries."""
