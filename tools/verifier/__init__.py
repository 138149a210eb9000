"""Training the classifier that gives a second opinion on possible weapons."""
