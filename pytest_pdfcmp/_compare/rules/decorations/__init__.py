"""Rules for the marks that belong to text: borders, stripes and underlines."""
