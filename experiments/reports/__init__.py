"""The experiments behind reports/. Each has `measure`, and a `page` made from its results alone."""
