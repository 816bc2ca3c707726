"""What is particular to Java in the clients of a class. The search and the proof are those of C."""
