"""Setting a device up, checking it, and carrying its settings to another."""
