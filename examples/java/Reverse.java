class Reverse {
    static class Node { Node next; }

    /*@ requires \list(list, next);
        ensures \list(\result, next);
        ensures same_nodes: \nodes(\result) == \old(\nodes(list));
    */
    static Node reverse(Node list) {
        Node done = null;
        while (list != null) {
            Node rest = list.next;
            list.next = done;
            done = list;
            list = rest;
        }
        return done;
    }
}
