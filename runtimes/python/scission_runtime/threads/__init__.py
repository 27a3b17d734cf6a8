"""Cooperative threads. WebAssembly has none, so these take turns on the one stack, beneath an unchanged `threading`."""
