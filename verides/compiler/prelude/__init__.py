"""Python's built-ins, written in the compiled subset so that the compiler can inline them."""
