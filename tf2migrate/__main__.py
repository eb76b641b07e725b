import sys

from tf2migrate.cli import main

sys.exit(main())
