from heapwright.concrete.fingerprint import Fingerprint

__all__ = ["Fingerprint"]
