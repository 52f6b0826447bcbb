"""`python -m emolet`."""

from emolet.cli.main import main

raise SystemExit(main())
