"""From a conversation to a reply: safety, then candidates, then ranking."""
