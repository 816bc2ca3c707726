"""One package a method of proof. No engine imports another."""
