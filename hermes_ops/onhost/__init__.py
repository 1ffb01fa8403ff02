"""The program that runs on hosts: Python 3.9 and the standard library alone."""
