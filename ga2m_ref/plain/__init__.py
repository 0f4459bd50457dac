"""The algorithms as the papers state them: one idea a file, arrays in and arrays out.

Each file imports only NumPy, so it still runs when you copy it alone.
"""
