// Decides when a trial has had its time.
//
// A limit comes from a test's own cold run, in which another test may have paid for starting a library, on a machine
// that may have been less busy. Neither must make a good candidate time out.

package redgreen.trial;

import java.lang.management.ClassLoadingMXBean;
import java.lang.management.ManagementFactory;
import java.lang.management.ThreadMXBean;
import java.util.Arrays;
import java.util.HashMap;
import java.util.Map;
import redgreen.shared.Waits;

final class Clock {
    private static final long MILLISECOND = 1_000_000;
    /** What starting libraries, or a set-up that has never been seen to end, may add. */
    private static final long ALLOWANCE = 4000 * MILLISECOND;
    /** How many times its limit a test may take while it waits for a processor, in waits too short for redgreen to see. */
    private static final int CROWDED = 5;

    private final ThreadMXBean threads = ManagementFactory.getThreadMXBean();
    private final ClassLoadingMXBean classes = ManagementFactory.getClassLoadingMXBean();
    /** By file, the longest time that has passed outside a test, once a test of the file has begun. */
    private final Map<String, Long> setUps = new HashMap<>();
    private final Waits waits;
    private long testLimit;
    /** The file whose set-up or tear-down is running; null in a test. */
    private String outside;
    private boolean isNew;
    private long begun;
    private long since;
    private long processorSince;
    private long waitedSince;
    private long loaded;

    Clock(Waits waits) {
        this.waits = waits;
    }

    synchronized void reset(long millis) {
        testLimit = millis * MILLISECOND;
        outside = "";
        begin();
    }

    synchronized void between(String file) {
        if (!file.equals(outside)) {
            outside = file;
            begin();
        }
    }

    synchronized void test() {
        if (outside != null) {
            // The latest counts most, as the first includes JUnit's own start.
            setUps.merge(outside, System.nanoTime() - begun, (before, now) -> Math.max(before * 9 / 10, now));
        }
        outside = null;
        begin();
    }

    private void begin() {
        begun = System.nanoTime();
        isNew = true;
    }

    /** Asked every few milliseconds about the thread that runs the tests. */
    synchronized boolean isUp(Thread thread) {
        long now = System.nanoTime();
        long processor = threads.getThreadCpuTime(idOf(thread));
        long loadedNow = classes.getTotalLoadedClassCount();
        if (isNew || (loadedNow != loaded && now - begun < ALLOWANCE)) {
            isNew = false;
            since = now;
            processorSince = processor;
            waitedSince = waits.nanos();
            loaded = loadedNow;
        }
        long limit = testLimit
                + (outside == null ? 0 : setUps.containsKey(outside) ? 2 * setUps.get(outside) : ALLOWANCE);
        boolean sleeps = thread.getState() != Thread.State.RUNNABLE;
        long elapsed = now - since - (waits.nanos() - waitedSince);
        boolean late = processor - processorSince > limit || elapsed > (sleeps ? limit : CROWDED * limit);
        return late && !(now - begun < ALLOWANCE && isAttachingMockito(thread));
    }

    /** It waits for another process, and loads no class meanwhile. */
    private static boolean isAttachingMockito(Thread thread) {
        return Arrays.stream(thread.getStackTrace())
                .anyMatch(frame -> frame.getClassName().startsWith("net.bytebuddy."));
    }

    /** Java 17 has no other way to ask. */
    @SuppressWarnings("deprecation")
    private static long idOf(Thread thread) {
        return thread.getId();
    }
}
