"""What the pytest plugin needs to record and replay each test of a suite."""
