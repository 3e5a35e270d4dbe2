"""A head's eyes and mouth, whether its own or grafted on, and their colours. Private."""
