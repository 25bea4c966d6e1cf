import sys

from evalmart.cli import main

sys.exit(main())
