"""Rigs a model that the KTH system's files have tagged."""
