"""Pure functions on text: terms, clauses, secrets, quoting and size."""
