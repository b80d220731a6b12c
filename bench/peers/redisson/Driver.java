import module java.base;
import io.netty.channel.EventLoopGroup;
import io.netty.channel.MultiThreadIoEventLoopGroup;
import io.netty.channel.nio.NioIoHandler;
import org.redisson.Redisson;
import org.redisson.api.RCountDownLatch;
import org.redisson.api.RFuture;
import org.redisson.api.RLock;
import org.redisson.api.RSemaphore;
import org.redisson.api.RedissonClient;
import org.redisson.config.Config;
import org.redisson.config.ReadMode;
import org.redisson.config.SubscriptionMode;

/** Drives Redisson as bench/peers/peer.hpp describes. bench/README.md explains the settings. */
public final class Driver {
    private static final EventLoopGroup ONE_THREAD =
            new MultiThreadIoEventLoopGroup(1, NioIoHandler.newFactory());
    private static final EventLoopGroup TWO_THREADS =
            new MultiThreadIoEventLoopGroup(2, NioIoHandler.newFactory());
    /** They outlast a run, as a server's would. */
    private static final Map<String, RedissonClient> CLIENTS = new HashMap<>();

    private static volatile long start;
    private static volatile long end;

    private record Order(String pattern, String name, long[] numbers) {
        long port() { return numbers[0]; }
        long replicaPort() { return numbers[1]; }
        int first() { return (int) numbers[2]; }
        int last() { return (int) numbers[3]; }
        int threadsPerClient() { return (int) numbers[4]; }
        int parties() { return (int) numbers[5]; }
        int permits() { return (int) numbers[6]; }
        long work() { return numbers[7]; }
        long settling() { return numbers[8]; }
        long nap() { return numbers[9]; }
    }

    private Driver() {}

    static void main() throws Exception {
        for (String line; (line = IO.readln()) != null; ) {
            String[] words = line.split(" ", 3);
            Order order = new Order(words[0], words[1], numbers(words[2]));
            List<Worker> workers = new ArrayList<>();
            for (int index = order.first(); index <= order.last(); index++) {
                workers.add(new Worker(order, index));
            }
            IO.println("ready");
            run(workers, numbers(IO.readln()));
        }
        System.exit(0);
    }

    private static void run(List<Worker> workers, long[] times) throws InterruptedException {
        start = times[0];
        end = times[1];
        workers.forEach(Thread::start);
        for (Worker worker : workers) {
            TimeUnit.NANOSECONDS.timedJoin(worker, times[2] - System.nanoTime());
        }
        if (workers.stream().anyMatch(Thread::isAlive)) {
            workers.forEach(Thread::interrupt);
            IO.println("stalled");
            return;
        }
        StringBuilder text = new StringBuilder();
        workers.forEach(worker -> worker.journal.build().forEach(n -> text.append(n).append(' ')));
        IO.println("done " + text);
    }

    private static long[] numbers(String words) {
        return List.of(words.split(" ")).stream().mapToLong(Long::parseLong).toArray();
    }

    private static RedissonClient connect(Order order) {
        int threads = order.threadsPerClient();
        Config config = new Config().setEventLoopGroup(threads == 1 ? ONE_THREAD : TWO_THREADS);
        String address = "redis://127.0.0.1:" + order.port();
        if (order.replicaPort() == 0) {
            config.useSingleServer().setAddress(address).setPingConnectionInterval(0)
                    .setConnectionMinimumIdleSize(threads).setConnectionPoolSize(threads + 2);
        } else {
            config.useMasterSlaveServers().setMasterAddress(address).setPingConnectionInterval(0)
                    .setMasterConnectionMinimumIdleSize(threads)
                    .setMasterConnectionPoolSize(threads + 2)
                    .addSlaveAddress("redis://127.0.0.1:" + order.replicaPort())
                    .setReadMode(ReadMode.MASTER).setSubscriptionMode(SubscriptionMode.MASTER);
        }
        return Redisson.create(config);
    }

    private static void sleepUntil(long time) {
        while (System.nanoTime() < time) {
            LockSupport.parkNanos(time - System.nanoTime());
        }
    }

    private static final class Worker extends Thread {
        private final LongStream.Builder journal = LongStream.builder();
        private final Order order;
        private final int index;
        private final RedissonClient client;

        Worker(Order order, int index) {
            this.order = order;
            this.index = index;
            int threads = order.threadsPerClient();
            String key = order.port() + "/" + threads + "/" + (index - order.first()) / threads;
            client = CLIENTS.computeIfAbsent(key, _ -> connect(order));
            if (order.pattern().equals("permits")) {
                client.getSemaphore(order.name()).trySetPermits(order.permits());
            } else if (order.pattern().equals("barrier") && index == 0) {
                latch(0).trySetCount(order.parties());
            } else if (order.pattern().equals("latch") && index == order.parties()) {
                latch(0).trySetCount(1);
            }
        }

        @Override
        public void run() {
            sleepUntil(start);
            try {
                switch (order.pattern()) {
                    case "new_names", "one_name" -> lock();
                    case "permits" -> takePermits();
                    case "latch" -> useLatches();
                    default -> meet();
                }
            } catch (InterruptedException stalled) {
                // It has been reported.
            } catch (RuntimeException error) {
                error.printStackTrace();
                Runtime.getRuntime().halt(1);
            }
        }

        /** Does the work of an operation that has just been granted, and notes it. */
        private void occupy(long asked) {
            long granted = System.nanoTime();
            LockSupport.parkNanos(order.nap());
            long now;
            do {
                now = System.nanoTime();
            } while (now < granted + order.work());
            journal.add(index).add(asked).add(granted).add(now);
        }

        private void lock() throws InterruptedException {
            boolean newNames = order.pattern().equals("new_names");
            RLock shared = client.getLock(order.name());
            for (long pair = 0, asked; (asked = System.nanoTime()) < end; pair++) {
                RLock lock = newNames ? client.getLock("lock/" + index + "/" + pair) : shared;
                lock.lockInterruptibly();
                occupy(asked);
                lock.unlock();
            }
        }

        private void takePermits() throws InterruptedException {
            RSemaphore semaphore = client.getSemaphore(order.name());
            for (long asked; (asked = System.nanoTime()) < end; ) {
                semaphore.acquire();
                occupy(asked);
                semaphore.release();
            }
        }

        private RCountDownLatch latch(long round) {
            return client.getCountDownLatch(order.name() + "/" + round);
        }

        private void useLatches() throws InterruptedException {
            for (long round = 0, at = start; at < end; round++, at += 2 * order.settling()) {
                RCountDownLatch latch = latch(round);
                sleepUntil(at);
                if (index == order.parties()) {
                    latch(round + 1).trySetCount(1);
                    sleepUntil(at + order.settling());
                    occupy(at);
                    latch.countDown();
                } else {
                    latch.await();
                    occupy(at);
                }
            }
        }

        /** One party arms each latch ahead of its round, as a missing one would be open. */
        private void meet() throws InterruptedException {
            long round = 0;
            RFuture<Boolean> next = index == 0 ? latch(1).trySetCountAsync(order.parties()) : null;
            for (long asked; (asked = System.nanoTime()) < end; round++) {
                RCountDownLatch latch = latch(round);
                if (index == 0) {
                    next.toCompletableFuture().join();
                    next = latch(round + 2).trySetCountAsync(order.parties());
                }
                latch.countDown();
                latch.await();
                occupy(asked);
            }
            latch(round).countDown(); // for those who have begun one more round
        }
    }
}
