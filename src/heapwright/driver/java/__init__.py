"""What the driver does for Java alone: tests that show a fault, and clients of a class."""
