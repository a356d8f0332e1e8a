#!/usr/bin/env python
from anchorboard.cli import main

if __name__ == "__main__":
    main()
