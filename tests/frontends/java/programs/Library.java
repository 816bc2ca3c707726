import java.util.*;

class Library {
    record Span(int from, int to) {
        Span { if (to < from) to = from; }
        Span(long both) { this((int) both, (int) both); }
        int length() { return to() - from; }
    }
    static class Counted { static int shown; public String toString() { shown++; return "counted"; } }

    static int digits(Iterable<Integer> numbers) {
        int all = 0;
        for (int n : numbers) all = 10 * all + n;
        return all;
    }

    static boolean survives(List<Integer> list, int victim) {
        for (int n = 1; n <= 3; n++) list.add(n);
        try {
            for (Integer n : list) if (n == victim) list.remove(n);
        } catch (ConcurrentModificationException e) { return false; }
        return true;
    }

    public static void main(String[] args) {
        List<Integer> list = new ArrayList<>(4);
        list.add(1); list.add(3); list.add(1, 2); list.add(0, 7);
        assert list.set(0, 8) == 7 && digits(list) == 8123 && list.indexOf(3) == 3 && list.indexOf(9) == -1;
        assert list.remove(1) == 1 && list.remove((Integer) 8) && !list.contains(8) && list.size() == 2;
        Deque<Integer> deque = new ArrayDeque<>(list);
        deque.push(1); deque.offer(4); deque.addLast(5);
        assert deque.pollLast() == 5 && deque.peekLast() == 4 && deque.pop() == 1 && digits(deque) == 234;
        for (Iterator<Integer> all = deque.iterator(); all.hasNext(); ) if (all.next() % 2 == 0) all.remove();
        assert deque.remove() == 3 && deque.peek() == null;
        Stack<Integer> stack = new Stack<>();
        stack.push(1); stack.push(2);
        Iterator<Integer> stale = stack.iterator();
        assert !stack.remove((Object) 7);
        try { stale.next(); assert false; } catch (ConcurrentModificationException e) {}
        assert digits(stack) == 12 && stack.pop() == 2 && stack.peek() == 1;
        assert !survives(new ArrayList<>(), 1) && survives(new ArrayList<>(), 2) && !survives(new ArrayList<>(), 3);
        assert !survives(new LinkedList<>(), 1) && survives(new LinkedList<>(), 3);

        Map<String, Integer> ages = new HashMap<>();
        assert ages.put("a", 1) == null && ages.put("b", 2) == null && ages.put("a", 3) == 1;
        assert ages.remove("a") == 3 && ages.getOrDefault("a", 0) == 0 && ages.size() == 1;
        Set<Object> seen = new HashSet<>();
        assert seen.add(ages.get("b")) && !seen.add(2) && seen.add(null) && seen.add(new Object());

        assert "a\tb".charAt(1) == 9 && "ab".compareTo("abc") == -1 && "ab".hashCode() == 3105 && "".isEmpty();
        int[] numbers = Arrays.copyOf(new int[] {1, 2, 3}, 4);
        System.arraycopy(numbers, 0, numbers, 1, 3);
        assert numbers[1] == 1 && numbers[3] == 3 && Math.floorMod(-1, 3) == 2;

        List<Counted> counted = new LinkedList<>();
        counted.add(new Counted());
        String text = new StringBuilder().append(counted).append(1) + String.format("%5s%n", counted.get(0));
        assert Counted.shown == 2;
        assert new Span(3, 1).length() == 0 && new Span(1, 4).length() == 3 && new Span(2L).to() == 2;
    }
}
