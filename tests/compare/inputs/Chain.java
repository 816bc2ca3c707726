class Chain {
    Chain next;
    int size = 100;

    /*@ requires \list(first, next) && 0 < 100;
        ensures shape: \list(first, next) && 0 < 100;
    */
    static Chain last(Chain first) throws IllegalStateException {
        Chain at = first;
        while (at != null && at.next != null)
            at = at.next;
        assert at == null || at.next == null : "100";
        return at;
    }
}
