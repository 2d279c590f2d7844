"""``python -m divsel``."""

from divsel.cli import main

raise SystemExit(main())
