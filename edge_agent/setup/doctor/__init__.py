"""The checks of `edge-agent doctor`. None of them sends an alert or changes anything."""
