"""Safety, then candidates, then ranking, then a reply."""
