"""Plays and their tasks. A task is an operation, so each verb is written once."""
