"""The only code that knows PDF syntax. All but `dates_and_ids` runs in worker processes."""
