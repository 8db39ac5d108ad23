// Follows the JUnit Platform, which runs JUnit 5 and 6.
//
// Invariant: an id comes from a test's unique id, never from its display name, which can repeat or change.

package redgreen.junit;

import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import redgreen.junit.Listener.Status;
import redgreen.shared.Ids;

final class Platform {
    private static final Map<String, String> OTHER_FRAMEWORKS =
            Map.of("spock", "Spock", "testng", "TestNG", "kotest", "Kotest", "cucumber", "Cucumber");

    /** The id is null above the level of classes. */
    private record Name(String engine, String id, boolean isClass) {}

    private final Listener listener;
    private final Nesting nesting;
    private final Map<Object, Name> names = new ConcurrentHashMap<>();
    private final Set<Object> begun = ConcurrentHashMap.newKeySet();
    /** The root of the engine that the build tool is running. Any other root belongs to a run that a test has begun. */
    private volatile Object root;

    Platform(Listener listener, Nesting nesting) {
        this.listener = listener;
        this.nesting = nesting;
    }

    boolean wants(Object node) {
        String id = rootOf(node) == root ? name(node).id : null;
        return id == null || (isTest(node) ? listener.wants(id) : listener.wantsAnyOf(id));
    }

    void started(Object node) {
        if (root == null && rootOf(node) == node && nesting.innermost() == null) {
            root = node;
        }
        if (!follows(node)) {
            return;
        }
        Name name = name(node);
        begun.add(node);
        if (!isTest(node)) {
            if (name.id != null && listener.wantsAnyOf(name.id)) {
                listener.prepare(name.id);
            }
        } else if (name.id == null || OTHER_FRAMEWORKS.containsKey(name.engine)) {
            String framework = OTHER_FRAMEWORKS.get(name.engine);
            // A test of Jupiter's without a source in the tree comes from a dependency, or has been generated.
            if (!name.engine.equals("junit-jupiter")) {
                listener.problem(Hooks.unsupported(framework != null ? framework : "the engine " + name.engine));
            }
        } else {
            nesting.enter(node);
            listener.start(name.id);
        }
    }

    void skipped(Object node, String reason) {
        if (follows(node)) {
            settle(node, Status.SKIPPED, new Throwable(reason));
        }
    }

    void finished(Object node, Object result) {
        boolean own = nesting.innermost() == node;
        if (own || follows(node)) {
            conclude(node, result, own);
        }
        if (node == root) {
            root = null;
        }
    }

    private void conclude(Object node, Object result, boolean own) {
        Throwable error = (Throwable) ((Optional<?>) Reflect.call(result, "getThrowable")).orElse(null);
        Status status = switch (Reflect.call(result, "getStatus").toString()) {
            case "SUCCESSFUL" -> Status.PASSED;
            case "ABORTED" -> Status.SKIPPED;
            default -> Status.FAILED;
        };
        if (own) {
            nesting.leave();
            listener.finish(name(node).id, status, error);
        } else if (status != Status.PASSED) {
            settle(node, status, error);
        } else if (isTest(node)) {
            listener.aside(status);
        }
    }

    /** What befalls a class befalls its tests that have not run. If all have, it is the class's own. */
    private void settle(Object node, Status status, Throwable error) {
        var waiting = new ArrayList<String>();
        collectWaiting(node, waiting);
        if (waiting.isEmpty() && (status == Status.FAILED || name(node).id != null)) {
            waiting.add(name(node).id == null ? "." : name(node).id);
        }
        waiting.forEach(id -> listener.finish(id, status, error));
    }

    private void collectWaiting(Object node, List<String> waiting) {
        Name name = name(node);
        List<Object> children = Reflect.list(node, "getChildren");
        if (children.isEmpty() && name.id != null && !name.isClass && !begun.contains(node) && wants(node)) {
            waiting.add(name.id);
        }
        if (begun.add(node) || !isTest(node)) {
            children.stream().filter(child -> !begun.contains(child)).forEach(child -> collectWaiting(child, waiting));
        }
    }

    /** The tests of the vintage engine are followed in JUnit 4 itself, so their ids do not depend on who runs them. */
    private boolean follows(Object node) {
        return rootOf(node) == root && !name(node).engine.equals("junit-vintage");
    }

    private static Object rootOf(Object node) {
        Optional<?> parent = (Optional<?>) Reflect.call(node, "getParent");
        return parent.isPresent() ? rootOf(parent.get()) : node;
    }

    private static boolean isTest(Object node) {
        return (Boolean) Reflect.call(node, "isTest");
    }

    private Name name(Object node) {
        return names.computeIfAbsent(Reflect.call(node, "getUniqueId"), this::parse);
    }

    private Name parse(Object uniqueId) {
        String engine = "";
        String className = "";
        String id = null;
        String indices = "";
        boolean isClass = true;
        for (Object segment : Reflect.list(uniqueId, "getSegments")) {
            String type = (String) Reflect.call(segment, "getType");
            String value = (String) Reflect.call(segment, "getValue");
            if (type.equals("engine")) {
                engine = value;
                id = null;
            } else if (id == null) {
                String file = type.equals("suite") ? null : listener.fileOf(value);
                className = value;
                id = file == null ? null : Ids.ofClass(file, value);
            } else if (value.startsWith("#")) {
                indices += "[" + value.substring(1) + "]";
            } else if (type.startsWith("nested-class")) {
                String inner = value.substring(Math.max(value.lastIndexOf('$'), value.lastIndexOf('.')) + 1);
                className += "$" + inner;
                id += "::" + inner;
            } else {
                id += "::" + method(className, value);
                isClass = false;
            }
        }
        return new Name(engine, id == null || isClass ? id : id + indices, isClass);
    }

    /** Only overloaded tests carry their parameter types. */
    private String method(String className, String signature) {
        String name = signature.contains("(") ? signature.substring(0, signature.indexOf('(')) : signature;
        return listener.overloads(className).contains(name) ? signature.replace(" ", "") : name;
    }
}
