"""One module a thing reconciled. Pure: declared and observed in, changes out."""
