class Null {
    Null next;
    public static void main(String[] a) { new Null().next.next = null; }
}
