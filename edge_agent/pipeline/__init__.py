"""The core: frames, look results and commands in; events and looks out. No I/O, no clock."""
