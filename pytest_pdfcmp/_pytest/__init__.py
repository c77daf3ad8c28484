"""The glue to pytest and syrupy."""
