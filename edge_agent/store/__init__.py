"""The data folder: two SQLite databases and the video files that they list."""
