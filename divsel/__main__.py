"""``python -m divsel``."""

from .cli import main

raise SystemExit(main())
