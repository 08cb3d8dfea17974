"""Which memories hold on which branch. Nothing here changes a record."""
