"""Fine-tuning our detector on an owner's labelled pictures and false alarms."""
