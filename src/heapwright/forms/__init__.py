"""What front ends produce and engines consume. Data only."""
