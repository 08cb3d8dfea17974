"""Starts the server from the wheel that this extension carries."""

import sys

from waggle.cli import main

sys.argv[1:] = ["serve"]
main()
