"""What makes generated eyes hold a close-up: lashes, the lids' shadow, a wet line and a caruncle."""
