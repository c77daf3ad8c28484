"""Invoices, statements and letters for Tidewater Coffee Roasters, an invented wholesaler."""
