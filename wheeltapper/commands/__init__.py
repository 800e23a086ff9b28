"""One module a subcommand: a one-line docstring, `add_arguments(parser)`, and `run(args)` with the heavy imports."""
