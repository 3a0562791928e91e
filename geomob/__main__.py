"""Run the command line as ``python -m geomob``."""

from geomob.cli import main

if __name__ == "__main__":
    main()
