"""A batch's library, state, rigs and reports."""
