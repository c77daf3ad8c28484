import sys

from pytest_pdfcmp.cli import main

sys.exit(main())
