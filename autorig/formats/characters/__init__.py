"""A user's own skinned character, given back with the face added."""
