"""One module for each wheel, which defines `RECIPE`. A module without one builds a library for other recipes."""
