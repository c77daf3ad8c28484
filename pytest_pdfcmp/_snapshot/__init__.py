"""Page signatures, and the snapshot format that stores them."""
