// Stops each step of a replay that runs past its limit, and lets the next one begin.

package redgreen.trial;

import java.util.concurrent.Callable;

final class Watchdog {
    static final class Hang extends Exception {
        private static final long serialVersionUID = 1;
    }

    private static final long POLL_MILLIS = 3;
    private static final long STACK_BYTES = 4 << 20;

    private final Clock clock;
    private boolean isRunning;
    /** When the present step was told to stop; 0 if it was not. */
    private long stoppedAt;

    Watchdog(Clock clock) {
        this.clock = clock;
    }

    /** Runs the work, which calls `step`, on a thread of its own. False if that thread is beyond stopping. */
    boolean supervise(Runnable work) throws InterruptedException {
        var thread = new Thread(null, work, "main", STACK_BYTES);
        thread.start();
        do {
            thread.join(POLL_MILLIS);
        } while (thread.isAlive() && keepWaiting(thread));
        return !thread.isAlive();
    }

    private synchronized boolean keepWaiting(Thread thread) {
        if (isRunning && stoppedAt == 0 && clock.isUp(thread)) {
            stoppedAt = System.nanoTime();
            Guard.stop(true);
        }
        if (stoppedAt == 0) {
            return true;
        }
        thread.interrupt();
        return System.nanoTime() - stoppedAt < Guard.UNWIND_MILLIS * 1_000_000;
    }

    /** Throws `Hang` if the step went past the limit, even if it has caught the interruption. */
    <T> T step(long millis, Callable<T> work) throws Exception {
        begin(millis);
        T result;
        try {
            result = work.call();
        } catch (Exception | Error error) {
            end();
            throw error;
        }
        end();
        return result;
    }

    private synchronized void begin(long millis) {
        clock.reset(millis);
        clock.test();
        isRunning = true;
    }

    private synchronized void end() throws Hang {
        isRunning = false;
        Thread.interrupted();
        if (stoppedAt != 0) {
            stoppedAt = 0;
            Guard.stop(false);
            throw new Hang();
        }
    }
}
