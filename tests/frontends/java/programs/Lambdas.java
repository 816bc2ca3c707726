import java.util.*;
import java.util.function.*;

class Lambdas {
    interface Step { int from(int n); default int twice(int n) { return from(from(n)); } }
    static class Best<T> {
        final Comparator<? super T> order;
        T item;
        Best(Comparator<? super T> order) { this.order = order; }
        void offer(T other) { if (item == null || order.compare(other, item) > 0) item = other; }
    }
    int n = 1;
    final Step own = k -> k + n;

    static Step adding(int n) { return k -> k + n; }

    static <A, B> B applied(A value, Function<A, B> function) { return function.apply(value); }

    public static void main(String[] args) {
        Lambdas holder = new Lambdas();
        holder.n = 2;
        assert holder.own.twice(1) == 5 && adding(3).from(1) == 4 && adding(5).twice(0) == 10;
        Best<Integer> least = new Best<>((a, b) -> b - a);
        List<Integer> numbers = new ArrayList<>();
        for (int i = 3; i > 0; i--) numbers.add(i % 3 + 1);
        numbers.forEach(number -> least.offer(number));
        assert least.item == 1;
        int[] count = {0};
        Supplier<Runnable> nested = () -> () -> count[0]++;
        nested.get().run();
        BinaryOperator<Integer> quotient = (Integer a, Integer b) -> { count[0] += 2; return a / b; };
        try { quotient.apply(1, 0); } catch (ArithmeticException e) { count[0] += 4; }
        assert count[0] == 7 && applied(holder, h -> h.own) == holder.own;
        Predicate<Lambdas> isSame = other -> other == holder;
        assert isSame.test(holder) && !isSame.test(null);
    }
}
