"""The python environment's builder: installs requirements, checks syntax, and compiles to bytecode."""
