// Follows JUnit 4, and the tests of JUnit 3 that it runs.
//
// Invariant: the cases of a parameterised test are numbered by position, as their names can repeat or change.

package redgreen.junit;

import java.lang.annotation.Annotation;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.regex.Pattern;
import redgreen.junit.Listener.Status;
import redgreen.shared.Ids;

final class JUnit4 {
    /** `total[1: a]` from Parameterized; `total(1, 2) [0]` and `[0] 1, 2 (total)` from JUnitParams. */
    private static final Pattern CASE =
            Pattern.compile("(?s)(\\p{javaJavaIdentifierPart}+) ?[\\[(].*|\\[.* \\((\\p{javaJavaIdentifierPart}+)\\)");

    private static final class Running {
        Object description;
        String id;
        Status status = Status.PASSED;
        Throwable error;
    }

    private final Listener listener;
    private final Nesting nesting;
    private final Map<Object, String> ids = new IdentityHashMap<>();
    /** Descriptions are equal if their names are. A rerun makes new ones, which must get the old ids. */
    private final Map<Object, List<String>> idsOfEquals = new HashMap<>();
    private final Map<String, Integer> cases = new HashMap<>();
    private final Set<String> begun = new HashSet<>();

    JUnit4(Listener listener, Nesting nesting) {
        this.listener = listener;
        this.nesting = nesting;
    }

    /** Takes the unwanted children from a runner that is about to run. False if none is left. */
    boolean narrow(Object runner) throws ReflectiveOperationException {
        if (nesting.isCalledByTest()) {
            return true;
        }
        Object whole = Reflect.call(runner, "getDescription");
        List<String> tests = testsOf(whole);
        if (!tests.stream().allMatch(listener::wants)) {
            List<Object> children = Reflect.list(runner, "getFilteredChildren");
            children.removeIf(
                    child -> testsOf(Reflect.call(runner, "describeChild", child)).stream().noneMatch(listener::wants));
            Reflect.field(runner, "filteredChildren", "fFilteredChildren").set(runner, children);
            if (children.isEmpty()) {
                return false;
            }
        }
        if (!tests.isEmpty() && classOf(whole) != null) {
            listener.prepare(classOf(whole));
        }
        return true;
    }

    boolean wantsTestCase(Object test) {
        String className = test.getClass().getName();
        String file = nesting.isCalledByTest() ? null : listener.fileOf(className);
        return file == null || listener.wantsAnyOf(Ids.ofClass(file, className) + "::" + Reflect.call(test, "getName"));
    }

    void started(Object description) {
        List<String> tests = !nesting.isCalledByTest() && isTest(description) ? testsOf(description) : List.of();
        if (!tests.isEmpty()) {
            var running = new Running();
            running.description = description;
            running.id = tests.get(0);
            nesting.enter(running);
            begin(running.id);
            listener.start(running.id);
        }
    }

    void failed(Object failure, Status status) {
        settle(Reflect.call(failure, "getDescription"), status, (Throwable) Reflect.call(failure, "getException"));
    }

    void ignored(Object description) throws ReflectiveOperationException {
        String reason = null;
        for (Object item : Reflect.list(description, "getAnnotations")) {
            Class<?> type = ((Annotation) item).annotationType();
            if (type.getName().equals("org.junit.Ignore")) {
                reason = (String) type.getMethod("value").invoke(item);
            }
        }
        settle(description, Status.SKIPPED, new Throwable(reason));
    }

    void finished(Object description) {
        if (nesting.innermost() instanceof Running running && running.description.equals(description)) {
            nesting.leave();
            listener.finish(running.id, running.status, running.error);
        } else if (!nesting.isCalledByTest() && testsOf(description).isEmpty()) {
            listener.aside(Status.PASSED);
        }
    }

    /** What befalls a class befalls its tests that have not run. If all have, it is the class's own. */
    private void settle(Object description, Status status, Throwable error) {
        if (nesting.innermost() instanceof Running running && running.description.equals(description)) {
            if (status.compareTo(running.status) > 0) {
                running.status = status;
                running.error = error;
            }
        } else if (!nesting.isCalledByTest()) {
            List<String> waiting = testsOf(description);
            if (!isTest(description)) {
                waiting.removeIf(id -> !listener.wants(id) || !begin(id));
            }
            String own = classOf(description);
            if (waiting.isEmpty() && (own != null || status == Status.FAILED)) {
                waiting.add(own == null ? "." : own);
            }
            waiting.forEach(id -> listener.finish(id, status, error));
        }
    }

    private synchronized boolean begin(String id) {
        return begun.add(id);
    }

    private static boolean isTest(Object description) {
        return (Boolean) Reflect.call(description, "isTest") && Reflect.call(description, "getMethodName") != null;
    }

    private String classOf(Object description) {
        String className = (String) Reflect.call(description, "getClassName");
        String file = listener.fileOf(className);
        return file == null ? null : Ids.ofClass(file, className);
    }

    /** The ids of the tests in a description, but for those whose class has no source in the tree. */
    private synchronized List<String> testsOf(Object description) {
        var tests = new ArrayList<String>();
        collect(description, new HashMap<>(), tests);
        return tests;
    }

    private void collect(Object description, Map<Object, Integer> seen, List<String> tests) {
        if (!isTest(description)) {
            Reflect.list(description, "getChildren").forEach(child -> collect(child, seen, tests));
        } else if (classOf(description) != null) {
            int occurrence = seen.merge(description, 1, Integer::sum) - 1;
            List<String> known = idsOfEquals.computeIfAbsent(description, key -> new ArrayList<>());
            if (known.size() <= occurrence) {
                known.add(newId(description));
            }
            tests.add(ids.computeIfAbsent(description, key -> known.get(occurrence)));
        }
    }

    private String newId(Object description) {
        String name = (String) Reflect.call(description, "getMethodName");
        var parameterised = CASE.matcher(name);
        if (!parameterised.matches()) {
            // JUnit makes up a test of this name for a class that it cannot run.
            return classOf(description) + (name.equals("initializationError") ? "" : "::" + name);
        }
        String test = classOf(description) + "::" + parameterised.group(parameterised.group(1) != null ? 1 : 2);
        return test + "[" + cases.merge(test, 1, Integer::sum) + "]";
    }
}
