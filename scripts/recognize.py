"""The same as `eigenfaces recognize`."""

import sys

from eigenfaces.cli.main import main

main(["recognize", *sys.argv[1:]])
