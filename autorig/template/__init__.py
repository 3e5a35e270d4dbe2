"""The pre-tagged head that is warped onto every input. Private."""
