"""The same as `eigenfaces reconstruct`."""

import sys

from eigenfaces.cli.main import main

main(["reconstruct", *sys.argv[1:]])
