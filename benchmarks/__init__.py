"""Timings on the lab's real hosts. Run each as root: `python -m benchmarks.NAME`."""
