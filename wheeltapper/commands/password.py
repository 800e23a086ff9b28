"""Give an account a new password and print it."""

import argparse

from wheeltapper import home


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("name", nargs="?", default="supervisor", metavar="NAME", help="default: supervisor")
    home.add_demo_option(parser)


def run(args: argparse.Namespace) -> int:
    with home.private_servers(home.enter(args.demo)):
        home.migrate()
        from webapp.accounts.passwords import first_account, reset_password

        first_account()
        print(f"user:     {args.name}\npassword: {reset_password(args.name)}")
    return 0
