import java.util.Random;

class Drain {
    public static void main(String[] args) {
        Random random = new Random();
        Stack<Object> stack = new Stack<>();
        while (random.nextBoolean())
            stack.push(null);
        while (!stack.isEmpty())
            stack.pop();
    }
}
