"""The running appliance: threads, the worker process and supervision."""
