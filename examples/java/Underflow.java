import java.util.ArrayDeque;
import java.util.Deque;
import java.util.NoSuchElementException;

// Pops until the stack objects, whatever its size.
class Underflow {
    static class Task { boolean isDone; }

    public static void main(String[] args) {
        Deque<Task> tasks = new ArrayDeque<>();
        for (int i = 0; i < args.length; i++) tasks.push(new Task());
        try {
            while (true) tasks.pop().isDone = true;
        } catch (NoSuchElementException e) {
            assert tasks.isEmpty();
        }
    }
}
