"""A whole model: its events, chance and contracts, as the kernel's step has them."""
