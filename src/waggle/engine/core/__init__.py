"""What every operation shares: transactions, projects, lineage and input checks."""
