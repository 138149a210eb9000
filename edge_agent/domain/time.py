"""Times and durations are integer microseconds."""

Micros = int
SECOND = 1_000_000
MINUTE = 60 * SECOND
HOUR = 60 * MINUTE
DAY = 24 * HOUR


def micros(seconds: float) -> Micros:
    return round(seconds * SECOND)


def elapsed_text(time: Micros) -> str:
    """A position in a video file, as 1:05 or 1:02:05."""
    minutes, seconds = divmod(time // SECOND, 60)
    hours, minutes = divmod(minutes, 60)
    return f"{hours}:{minutes:02}:{seconds:02}" if hours else f"{minutes}:{seconds:02}"
