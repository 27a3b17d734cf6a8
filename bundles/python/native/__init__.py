"""Cross-builds the bundle's native wheels, and the libraries that extensions share. `__main__` is the command line."""
