from tests.daemon.conftest import device, mqtt, sms

__all__ = ["device", "mqtt", "sms"]
