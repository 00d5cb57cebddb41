"""The default method, which compares several others and blends them."""
