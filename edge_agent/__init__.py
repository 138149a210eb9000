"""A Raspberry Pi guard: panoramic video synopsis with weapon and intrusion alerts."""

__version__ = "0.1.0"
