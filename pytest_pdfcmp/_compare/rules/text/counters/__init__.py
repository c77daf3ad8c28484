"""What each kind of counter should be in the new document, where it counted right in the old."""
