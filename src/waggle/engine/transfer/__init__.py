"""Taking records out of a store, and into one."""
