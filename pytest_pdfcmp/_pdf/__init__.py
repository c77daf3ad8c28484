"""The only code that opens PDFs. It runs in worker processes."""
