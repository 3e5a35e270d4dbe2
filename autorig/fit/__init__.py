"""From landmarks to a template that lies on the input. Private."""
