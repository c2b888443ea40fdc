// The JVM turns faults into exceptions: null checks, division and stack overflow.
public class Faults {
    static int descend(int depth) {
        return descend(depth + 1) + 1;
    }

    static void provoke() {
        int caught = 0;
        int[] numbers = {1};
        for (int round = 1; round <= 100_000; round++) {
            try {
                caught += 1 / (round % 5000) * 0 + (round % 7001 == 0 ? null : numbers).length - 1;
            } catch (NullPointerException | ArithmeticException expected) {
                caught++;
            }
        }
        try {
            descend(0);
        } catch (StackOverflowError expected) {
            System.out.println("caught " + caught + " and an overflow");
        }
    }

    public static void main(String[] arguments) throws InterruptedException {
        provoke();
        Thread thread = new Thread(Faults::provoke);
        thread.start();
        thread.join();
    }
}
