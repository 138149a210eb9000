"""Adapters from MQTT, HTTP and the local socket to the service."""
