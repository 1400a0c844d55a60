"""Asking the past: `workers` replay a run in other processes, and `queries` sends probes into them."""
