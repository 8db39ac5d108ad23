// Listens to JUnit from inside, by calls added to a few of its methods.
//
// That needs nothing on the project's class path, and works alike under Surefire, Gradle and a worker.

package redgreen.junit;

import java.util.List;
import redgreen.bytecode.ClassFile;
import redgreen.bytecode.Rewriter;

public final class Hooks {
    private static final String ADAPTER = "org/junit/platform/launcher/core/ExecutionListenerAdapter";
    private static final String NOTIFIER = "org/junit/runner/notification/RunNotifier";

    private enum Hook {
        NODE("org/junit/platform/engine/support/hierarchical/NodeTestTask", "execute", 0),
        STARTED(ADAPTER, "executionStarted", 1),
        SKIPPED(ADAPTER, "executionSkipped", 2),
        FINISHED(ADAPTER, "executionFinished", 2),
        RUNNER("org/junit/runners/ParentRunner", "run", 1),
        TEST_CASE("junit/framework/TestResult", "run", 1),
        TEST_STARTED(NOTIFIER, "fireTestStarted", 1),
        TEST_FAILED(NOTIFIER, "fireTestFailure", 1),
        TEST_ABORTED(NOTIFIER, "fireTestAssumptionFailed", 1),
        TEST_IGNORED(NOTIFIER, "fireTestIgnored", 1),
        TEST_FINISHED(NOTIFIER, "fireTestFinished", 1);

        final String owner;
        final String method;
        final int arguments;

        Hook(String owner, String method, int arguments) {
            this.owner = owner;
            this.method = method;
            this.arguments = arguments;
        }
    }

    private record Session(Listener listener, Platform platform, JUnit4 four) {}

    private static final List<Hook> HOOKS = List.of(Hook.values());
    private static volatile Session session;

    private Hooks() {}

    /** From now on the events go to this listener. */
    public static void listen(Listener listener) {
        var nesting = new Nesting(listener);
        session = new Session(listener, new Platform(listener, nesting), new JUnit4(listener, nesting));
    }

    /** The class with its hooks; null if it has none. The name has slashes. */
    public static byte[] install(String name, byte[] bytes) {
        ClassFile file = null;
        Rewriter rewriter = null;
        for (Hook hook : HOOKS) {
            if (hook.owner.equals(name)) {
                file = file == null ? new ClassFile(bytes) : file;
                rewriter = rewriter == null ? new Rewriter(file) : rewriter;
                for (ClassFile.Member method : file.methods()) {
                    if (method.name().equals(hook.method)) {
                        rewriter.intercept(method, hook.arguments, Hooks.class, "enter", hook.ordinal());
                    }
                }
            }
        }
        return rewriter == null ? null : rewriter.toBytes();
    }

    /** Called by JUnit. True if its method is to return at once, which leaves out a test that is not wanted. */
    public static boolean enter(int hook, Object self, Object first, Object second) {
        Session now = session;
        try {
            return now != null && dispatch(now, HOOKS.get(hook), self, first, second);
        } catch (ReflectiveOperationException | RuntimeException error) {
            now.listener.problem("redgreen cannot follow this version of JUnit (" + error + "); use 4.12 or later");
            return false;
        }
    }

    private static boolean dispatch(Session now, Hook hook, Object self, Object first, Object second)
            throws ReflectiveOperationException {
        now.listener.attach(hook.owner.startsWith("org/junit/platform/"));
        switch (hook) {
            case NODE -> {
                return !now.platform.wants(Reflect.field(self, "testDescriptor").get(self));
            }
            case RUNNER -> {
                return !now.four.narrow(self);
            }
            case TEST_CASE -> {
                return !now.four.wantsTestCase(first);
            }
            case STARTED -> now.platform.started(first);
            case SKIPPED -> now.platform.skipped(first, (String) second);
            case FINISHED -> now.platform.finished(first, second);
            case TEST_STARTED -> now.four.started(first);
            case TEST_FAILED -> now.four.failed(first, Listener.Status.FAILED);
            case TEST_ABORTED -> now.four.failed(first, Listener.Status.SKIPPED);
            case TEST_IGNORED -> now.four.ignored(first);
            case TEST_FINISHED -> now.four.finished(first);
        }
        return false;
    }

    /** What to say of tests that are not JUnit's. */
    public static String unsupported(String framework) {
        return "some tests here use " + framework + ", and on the JVM redgreen runs only JUnit 4, 5 and 6;"
                + " leave those out with `command` in redgreen.toml";
    }
}
