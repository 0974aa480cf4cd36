"""Better labels: finding errors, choosing what to label next, and starting from a term list."""
