"""Rigs every head under a folder. Private.

The parent process only plans and records, and imports numpy only when there is work for it. Heads are fitted in
worker processes, which may die without harm to the run.
"""
