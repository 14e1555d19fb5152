"""Runs that leave a record: the work of the commands, notebook runs and sweeps."""
