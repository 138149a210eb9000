"""Each query and command, once."""
