"""A rendered depot to try the product on."""
