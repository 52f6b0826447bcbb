"""`python -m emolet`."""

from emolet.cli import main

raise SystemExit(main())
