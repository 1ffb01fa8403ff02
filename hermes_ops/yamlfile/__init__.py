"""YAML as people save it: read with positions, edited in place."""
