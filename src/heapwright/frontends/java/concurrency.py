"""Models of `java.util.concurrent`'s atomic numbers and locks, as one thread sees them."""

from __future__ import annotations

_ATOMIC = """final class @ extends Number {
    # value;
    public @() {}
    public @(# value) { this.value = value; }
    public # get() { return value; }
    public void set(# value) { this.value = value; }
    public # getAndSet(# value) { # old = this.value; this.value = value; return old; }
    public # getAndIncrement() { return value++; }
    public # getAndDecrement() { return value--; }
    public # incrementAndGet() { return ++value; }
    public # decrementAndGet() { return --value; }
    public # getAndAdd(# step) { return getAndSet(value + step); }
    public # addAndGet(# step) { return value += step; }
    public boolean compareAndSet(# expected, # value) {
        if (this.value != expected) return false;
        this.value = value;
        return true;
    }
    public int intValue() { return (int) value; }
    public long longValue() { return value; }
    public float floatValue() { return value; }
    public double doubleValue() { return value; }
    public String toString() { return String.computed(); }
}"""

#: By package.
CONCURRENCY = {
    "java.util.concurrent.atomic": {
        name: _ATOMIC.replace("@", name).replace("#", type)
        for name, type in (("AtomicInteger", "int"), ("AtomicLong", "long"))
    },
    "java.util.concurrent.locks": {
        "Lock": "interface Lock { void lock(); boolean tryLock(); void unlock(); }",
        "ReentrantLock": """final class ReentrantLock implements Lock, Serializable {
            int holds;
            public ReentrantLock() {}
            public ReentrantLock(boolean isFair) {}
            public void lock() {
                if (holds == 0x7fffffff) throw new Error("Maximum lock count exceeded");
                holds++;
            }
            public boolean tryLock() { lock(); return true; }
            public void unlock() { if (holds == 0) throw new IllegalMonitorStateException(); holds--; }
            public String toString() { return String.computed(); }
        }""",
    },
}
