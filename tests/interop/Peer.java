import module java.base;
import org.redisson.Redisson;
import org.redisson.api.RLock;
import org.redisson.api.RedissonClient;
import org.redisson.config.Config;

/**
 * The Java side of interop_test.cpp: Redisson as it comes, but for a short watchdog.
 *
 * <p>Arguments: single or cluster, the server's address, and the watchdog's lease in ms. It reads
 * lines of "VERB NAME [ARGUMENT...]", and answers each with "RESULT NANOS", the time at which the
 * call returned on the clock that C++ calls steady.
 */
public final class Peer {
    private static RedissonClient client;

    static void main(String[] arguments) throws Exception {
        Config config = new Config().setLockWatchdogTimeout(Long.parseLong(arguments[2]));
        if (arguments[0].equals("cluster")) {
            config.useClusterServers().addNodeAddress(arguments[1]);
        } else {
            config.useSingleServer().setAddress(arguments[1]);
        }
        client = Redisson.create(config);
        var input = new BufferedReader(new InputStreamReader(System.in, StandardCharsets.UTF_8));
        for (String line; (line = input.readLine()) != null; ) {
            Object result;
            try {
                result = run(line.split(" "));
            } catch (RuntimeException error) {
                result = error.getClass().getSimpleName();
            }
            IO.println(result + " " + System.nanoTime());
        }
        System.exit(0);
    }

    private static Object run(String[] words) throws Exception {
        String name = words[1];
        int number = words.length > 2 ? Integer.parseInt(words[2]) : 0;
        switch (words[0]) {
            case "tryLock": return client.getLock(name).tryLock();
            case "isLocked": return client.getLock(name).isLocked();
            case "forceUnlock": return client.getLock(name).forceUnlock();
            case "trySetPermits": return client.getSemaphore(name).trySetPermits(number);
            case "tryAcquire": return client.getSemaphore(name).tryAcquire(number);
            case "availablePermits": return client.getSemaphore(name).availablePermits();
            case "drainPermits": return client.getSemaphore(name).drainPermits();
            case "trySetCount": return client.getCountDownLatch(name).trySetCount(number);
            case "getCount": return client.getCountDownLatch(name).getCount();
            case "lock": client.getLock(name).lock(); break;
            case "unlock": client.getLock(name).unlock(); break;
            case "acquire": client.getSemaphore(name).acquire(number); break;
            case "release": client.getSemaphore(name).release(number); break;
            case "addPermits": client.getSemaphore(name).addPermits(number); break;
            case "countDown": client.getCountDownLatch(name).countDown(); break;
            case "await": client.getCountDownLatch(name).await(); break;
            case "update": update(client.getLock(name), number, Path.of(words[3])); break;
            default: throw new IllegalArgumentException(words[0]);
        }
        return "done";
    }

    /** Reads the file and writes it back with one more letter, which is safe only under the lock. */
    private static void update(RLock lock, int rounds, Path file) throws Exception {
        for (int round = 0; round < rounds; round++) {
            lock.lock();
            try {
                String before = Files.readString(file);
                Thread.sleep(1);
                Files.writeString(file, before + "j");
            } finally {
                lock.unlock();
            }
        }
    }
}
