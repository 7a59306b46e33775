"""Accuracy and speed beside the peers. See docs/performance.md."""
