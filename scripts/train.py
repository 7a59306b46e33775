"""The same as `eigenfaces train`."""

import sys

from eigenfaces.cli.main import main

main(["train", *sys.argv[1:]])
