// Runs some tests in one class loader, and finds the first of them that does not pass.
//
// Invariant: the tests of a file run together and in JUnit's order, as in a cold run. Yet every test listed before
// the one reported has passed.

package redgreen.trial;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.IntStream;
import redgreen.junit.Hooks;
import redgreen.junit.Launcher;
import redgreen.junit.Listener;
import redgreen.shared.Failure;
import redgreen.shared.Ids;
import redgreen.shared.Json;

final class Attempt implements Listener {
    private final Project project;
    private final List<String> tests;
    private final Clock clock;
    private final Recorder recorder;
    private final Map<String, Integer> positions = new HashMap<>();
    private final boolean[] passed;
    /** Its last place is for the tests that were not asked for. */
    private final boolean[] begun;
    /** The position of the first test known not to pass. Those after it need not run. */
    private int failed;
    private String kind;
    private String message;
    private Failure cause;
    private String active;
    private boolean stopped;
    /** What was active when it was stopped. */
    private String overdue;
    private boolean unsupported;

    /** With a `recorder`, all the tests run, whatever becomes of each. */
    Attempt(Project project, List<String> tests, Clock clock, Recorder recorder) {
        this.project = project;
        this.tests = tests;
        this.clock = clock;
        this.recorder = recorder;
        begun = new boolean[tests.size() + 1];
        passed = new boolean[tests.size()];
        failed = tests.size();
        active = tests.get(0);
        for (int at = tests.size() - 1; at >= 0; at--) {
            positions.put(tests.get(at), at);
        }
    }

    /** `classes` has the names of each file's classes. */
    void run(Launcher launcher, ClassLoader loader, Map<String, List<String>> classes) {
        Hooks.listen(this);
        var byFile = new LinkedHashMap<String, List<String>>();
        tests.forEach(test -> byFile.computeIfAbsent(Ids.file(test), file -> new ArrayList<>()).add(test));
        for (var entry : byFile.entrySet()) {
            List<String> wanted = entry.getValue().stream().filter(this::wants).toList();
            try {
                if (!wanted.isEmpty()) {
                    prepare(wanted.get(0));
                    launcher.run(methods(wanted, loader, classes.getOrDefault(entry.getKey(), List.of())));
                }
            } catch (ReflectiveOperationException | RuntimeException | Error escaped) {
                finish(active, Status.FAILED, escaped);
            }
        }
    }

    private static Map<Class<?>, Set<String>> methods(List<String> wanted, ClassLoader loader, List<String> classes)
            throws ClassNotFoundException {
        var methods = new LinkedHashMap<Class<?>, Set<String>>();
        for (String test : wanted) {
            String owner = Ids.owner(test, classes);
            if (owner != null) {
                String ownerId = Ids.ofClass(Ids.file(test), owner);
                String name = test.substring(ownerId.length()).replaceFirst("^::", "").split("[\\[(]", -1)[0];
                methods.computeIfAbsent(loader.loadClass(owner), key -> new LinkedHashSet<>()).add(name);
            }
        }
        return methods;
    }

    /** The first position of this test, or of something that holds it. */
    private int positionOf(String id) {
        int first = positions.getOrDefault(id, tests.size());
        for (int end = Ids.file(id).length(); end < id.length(); end++) {
            if (id.charAt(end) == '[' || id.startsWith("::", end)) {
                first = Math.min(first, positions.getOrDefault(id.substring(0, end), first));
            }
        }
        return first;
    }

    /** The first position that an event of this test or class bears on. */
    private int firstTouched(String id) {
        int first = positionOf(id);
        for (int at = 0; at < first; at++) {
            if (Ids.includes(id, tests.get(at))) {
                return at;
            }
        }
        return first;
    }

    @Override
    public String fileOf(String className) {
        return project.files.get(className);
    }

    @Override
    public Set<String> overloads(String className) {
        return project.overloads(className);
    }

    @Override
    public synchronized boolean wants(String id) {
        return !stopped && positionOf(id) < end();
    }

    @Override
    public synchronized boolean wantsAnyOf(String id) {
        return !stopped && firstTouched(id) < end();
    }

    /** The tests from this position on need not run. */
    private int end() {
        return recorder == null ? failed : tests.size();
    }

    @Override
    public void attach(boolean platform) {
        // The worker has chosen the launcher itself.
    }

    @Override
    public synchronized void prepare(String id) {
        active = id;
        clock.between(Ids.file(id));
    }

    @Override
    public synchronized void start(String id) {
        active = id;
        clock.test();
        if (recorder != null && !stopped) {
            begun[positionOf(id)] = true;
            recorder.start(id);
        }
    }

    @Override
    public void finish(String id, Status status, Throwable error) {
        // The message is the project's code, and must not run under the lock that stopping needs.
        Failure failure = status == Status.FAILED && error != null ? Failure.of(error, this::fileOf) : null;
        synchronized (this) {
            if (recorder != null && !stopped) {
                recorder.finish();
                clock.between(Ids.file(id));
            }
            int position = status == Status.PASSED ? positionOf(id) : firstTouched(id);
            // A class or a parameterised test may hold a case that is always skipped.
            boolean counts = status != Status.SKIPPED || (position < failed && Ids.includes(id, tests.get(position)));
            if (stopped || position >= failed || !counts) {
                return;
            }
            clock.between(Ids.file(id));
            if (status == Status.PASSED) {
                passed[position] = true;
                passed[positions.getOrDefault(id, position)] = true;
            } else {
                fail(position, failure == null ? "Skipped" : failure.kind(), failure == null ? "" : failure.message());
                cause = failure;
            }
        }
    }

    @Override
    public void aside(Status status) {
        // No build tool counts a trial's tests.
    }

    private void fail(int position, String newKind, String newMessage) {
        failed = position;
        kind = newKind;
        message = newMessage;
        cause = null;
    }

    @Override
    public synchronized void problem(String text) {
        unsupported = true;
    }

    /** The test that is running has had its time. */
    synchronized void stop(long millis) {
        stopped = true;
        overdue = active;
        int position = Math.min(firstTouched(active), tests.size() - 1);
        if (position < failed) {
            Failure timeout = Failure.timeout(millis, new StackTraceElement[0]);
            fail(position, timeout.kind(), timeout.message());
        }
    }

    /** The tests listed before a stopped one, if it has taken the turn of any of them. */
    synchronized List<String> unsettled() {
        boolean cut = stopped && IntStream.range(0, failed).anyMatch(at -> !passed[at]);
        return cut ? tests.subList(0, failed) : List.of();
    }

    /** In a recording, the tests whose turn a stopped one has taken. */
    synchronized List<String> notBegun() {
        var left = IntStream.range(0, stopped ? tests.size() : 0).filter(at -> !begun[at]).mapToObj(tests::get);
        return left.filter(test -> !Ids.includes(overdue, test)).toList();
    }

    synchronized Map<String, Object> reply() {
        for (int at = 0; at < failed && !stopped; at++) {
            if (!passed[at] && positions.get(tests.get(at)) == at) {
                fail(at, "NotFound", "no such test ran");
            }
        }
        String outcome = unsupported ? "unsupported" : failed < tests.size() ? "failed" : "passed";
        String test = failed < tests.size() ? tests.get(failed) : null;
        Object error = cause == null ? null : cause.toJson(this::fileOf);
        return Json.object(
                "type", "trial", "outcome", outcome, "test", test, "kind", kind, "message", message, "error", error);
    }
}
