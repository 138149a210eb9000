"""One module per command, each with a function `command`.

They import the rest of the product inside that function, so that `--help` stays quick.
"""
