"""The whole job on video files, as fast as possible."""
