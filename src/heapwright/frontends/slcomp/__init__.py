"""SL-COMP's extension of SMT-LIB to separation logic, as far as it describes symbolic heaps."""
