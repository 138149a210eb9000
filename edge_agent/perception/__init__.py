"""Finding, following and cutting out what moves."""
