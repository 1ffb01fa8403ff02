"""Declare, wire up and prove a fleet of Hermes Agent hosts."""
