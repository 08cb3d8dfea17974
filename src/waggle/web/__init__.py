"""The browser workspace: its data routes, its built page and the servers that run them."""
