// Knows which tests a thread is in. A test may run JUnit itself, and the events of that run are its own business.
//
// A thread can be in several: while one test waits for a task, a fork-join pool has its thread run other tests.

package redgreen.junit;

import java.util.ArrayDeque;
import java.util.Deque;
import java.util.concurrent.ForkJoinTask;

final class Nesting {
    private final Listener listener;
    private final ThreadLocal<Deque<Object>> tests = ThreadLocal.withInitial(ArrayDeque::new);

    Nesting(Listener listener) {
        this.listener = listener;
    }

    void enter(Object test) {
        tests.get().push(test);
    }

    void leave() {
        tests.get().pop();
    }

    /** Null outside any test. */
    Object innermost() {
        return tests.get().peek();
    }

    /** Whether a test has called JUnit, rather than a pool that has borrowed the test's thread. */
    boolean isCalledByTest() {
        if (innermost() == null) {
            return false;
        }
        for (StackTraceElement frame : new Throwable().getStackTrace()) {
            if (frame.getClassName().equals(ForkJoinTask.class.getName())) {
                return false;
            }
            if (listener.fileOf(frame.getClassName()) != null) {
                return true;
            }
        }
        return true;
    }
}
