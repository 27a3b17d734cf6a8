raise RuntimeError("this does not load")
