"""Runs that leave a record: the work of the commands, and notebook runs."""
