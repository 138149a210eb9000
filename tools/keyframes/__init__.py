"""The evaluation of Matthews, Kuncheva and Yousefi, and the targets of `auto`."""
