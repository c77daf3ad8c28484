"""The close look: draws both pages, lines them up, and compares their pixels."""
