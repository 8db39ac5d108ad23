// What JUnit's events come to, whichever its version. A cold run and a trial each implement this.

package redgreen.junit;

import java.util.Set;

public interface Listener {
    enum Status {
        PASSED,
        SKIPPED,
        FAILED
    }

    /** The source file of a class of the tree, else null. */
    String fileOf(String className);

    /** The names that several tests of a class share. */
    Set<String> overloads(String className);

    /** Whether to run this test. */
    boolean wants(String id);

    /** Whether to run this class, or this method that makes tests as it goes. */
    boolean wantsAnyOf(String id);

    /** JUnit has begun its work. */
    void attach(boolean platform);

    /** A class begins its set-up. */
    void prepare(String id);

    void start(String id);

    /**
     * Also comes without a start: for a test that never began, and for a class. The error may be null. For a skipped
     * test its message is the reason.
     */
    void finish(String id, Status status, Throwable error);

    /** A test has ended that the build tool counts, and that gets no result. */
    void aside(Status status);

    /** The tests cannot be followed. The text names the cause and the remedy. */
    void problem(String text);
}
