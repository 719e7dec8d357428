"""What a traced function calls: text, lists, control flow, model calls, schemas and tools.

Each function takes traced and concrete values alike. Under a trace it records equations, and
otherwise it computes at once.
"""
