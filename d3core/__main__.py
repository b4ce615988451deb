import sys

from d3core.cli import main

if __name__ == "__main__":
    sys.exit(main())
