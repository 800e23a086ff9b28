"""The command line and the process launcher."""
