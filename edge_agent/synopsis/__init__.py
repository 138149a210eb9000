"""Hours of tubes as a short video, and the network that enlarges what matters in it."""
