"""Invoices and statements for Tidewater Coffee Roasters, an invented wholesaler."""
