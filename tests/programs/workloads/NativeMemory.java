import java.math.BigInteger;
import java.nio.ByteBuffer;
import java.security.MessageDigest;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.concurrent.FutureTask;
import java.util.zip.Deflater;
import java.util.zip.Inflater;

/**
 * Java objects live in the JVM's own heap. This works what does reach malloc: direct buffers, which
 * a cleaner thread frees, zlib streams, threads and a child process.
 */
public class NativeMemory {
    static ByteBuffer throughZlib(ByteBuffer original) throws Exception {
        ByteBuffer packed = ByteBuffer.allocateDirect(2 * original.remaining() + 100);
        ByteBuffer unpacked = ByteBuffer.allocateDirect(original.remaining());
        Deflater deflater = new Deflater(Deflater.BEST_SPEED);
        deflater.setInput(original);
        deflater.finish();
        deflater.deflate(packed);
        deflater.end();
        Inflater inflater = new Inflater();
        inflater.setInput(packed.flip());
        inflater.inflate(unpacked);
        inflater.end();
        return unpacked.flip();
    }

    static String work(long seed) throws Exception {
        Random random = new Random(seed);
        MessageDigest digest = MessageDigest.getInstance("SHA-256");
        for (int round = 0; round < 10000; round++) {
            int size = 8 + random.nextInt(round % 200 == 0 ? 200000 : 1500);
            ByteBuffer buffer = ByteBuffer.allocateDirect(size);
            buffer.putLong(random.nextInt(size - 7), random.nextLong());
            digest.update(round % 20 == 0 ? throughZlib(buffer) : buffer);
        }
        return new BigInteger(1, digest.digest()).toString(16);
    }

    public static void main(String[] arguments) throws Exception {
        for (int wave = 0; wave < 3; wave++) {
            List<FutureTask<String>> tasks = new ArrayList<>();
            for (int index = 0; index < 4; index++) {
                long seed = 10 * wave + index;
                FutureTask<String> task = new FutureTask<>(() -> work(seed));
                tasks.add(task);
                new Thread(task).start();
            }
            Process child = new ProcessBuilder("echo", "child " + wave).inheritIO().start();
            System.out.println("status " + child.waitFor());
            for (FutureTask<String> task : tasks) {
                System.out.println("thread " + task.get());
            }
            System.gc();
        }
    }
}
