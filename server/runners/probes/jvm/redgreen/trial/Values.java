// The values at watched lines. Code that the worker adds to a source file calls in here.

package redgreen.trial;

import java.lang.reflect.Array;
import java.lang.reflect.Member;
import java.lang.reflect.Modifier;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.StringJoiner;
import java.util.TreeSet;
import redgreen.shared.Json;

public final class Values {
    private static final int MAX_TEXT = 200;
    private static final int MAX_NAMES = 200;
    private static final int LAST_VISITS = 4;

    private record Value(String name, String text, String typeName, Class<?> type) {}

    private record Visit(int watch, List<Value> values) {}

    private static final List<Visit> VISITS = new ArrayList<>();
    private static final ThreadLocal<Visit> CURRENT = new ThreadLocal<>();
    /** The `toString` of a value may pass a watched line too, which is no visit. */
    private static final ThreadLocal<Boolean> PRINTING = ThreadLocal.withInitial(() -> false);

    private Values() {}

    /** Begins a visit. Of each line the first visit is kept, and the last few. */
    public static synchronized boolean visit(int watch) {
        if (PRINTING.get()) {
            return false;
        }
        List<Visit> earlier = VISITS.stream().filter(visit -> visit.watch == watch).toList();
        if (earlier.size() > LAST_VISITS) {
            VISITS.removeIf(visit -> visit == earlier.get(1));
        }
        CURRENT.set(new Visit(watch, new ArrayList<>()));
        return VISITS.add(CURRENT.get());
    }

    public static void value(String name, int value) {
        add(name, String.valueOf(value), "int", null);
    }

    public static void value(String name, long value) {
        add(name, String.valueOf(value), "long", null);
    }

    public static void value(String name, float value) {
        add(name, String.valueOf(value), "float", null);
    }

    public static void value(String name, double value) {
        add(name, String.valueOf(value), "double", null);
    }

    public static void value(String name, boolean value) {
        add(name, String.valueOf(value), "boolean", null);
    }

    public static void value(String name, char value) {
        add(name, "'" + value + "'", "char", null);
    }

    public static void value(String name, Object value) {
        PRINTING.set(true);
        try {
            Class<?> type = value == null ? null : value.getClass();
            add(name, print(value, 0), type == null ? "null" : type.getSimpleName(), type);
        } finally {
            PRINTING.set(false);
        }
    }

    private static synchronized void add(String name, String text, String typeName, Class<?> type) {
        String bounded = text.length() > MAX_TEXT ? text.substring(0, MAX_TEXT) + "..." : text;
        CURRENT.get().values.add(new Value(name, bounded, typeName, type));
    }

    private static String print(Object value, int depth) {
        if (value instanceof String text) {
            String head = text.substring(0, Math.min(text.length(), MAX_TEXT));
            return '"' + head.replace("\\", "\\\\").replace("\"", "\\\"").replace("\n", "\\n") + '"';
        }
        if (value == null || !value.getClass().isArray() || depth > 2) {
            return String.valueOf(value);
        }
        var items = new StringJoiner(", ", "[", "]");
        for (int at = 0; at < Array.getLength(value) && items.length() <= MAX_TEXT; at++) {
            items.add(print(Array.get(value, at), depth + 1));
        }
        return items.toString();
    }

    /** The visits since the last call, in the protocol's form. */
    static synchronized List<Map<String, Object>> take(List<Json> watches) {
        var visits = new ArrayList<Map<String, Object>>();
        for (Visit visit : VISITS) {
            Json watch = visit.watch < watches.size() ? watches.get(visit.watch) : null;
            if (watch != null) {
                var values = visit.values.stream().map(Values::describe).toList();
                visits.add(Json.object("file", watch.get("file"), "line", watch.get("line"), "values", values));
            }
        }
        VISITS.clear();
        return visits;
    }

    private static Map<String, Object> describe(Value value) {
        Set<String> fields = new TreeSet<>();
        Set<String> methods = new TreeSet<>();
        try {
            for (Class<?> type = value.type; type != null && type != Object.class; type = type.getSuperclass()) {
                // What a library keeps to itself is of no use in a patch.
                boolean own = type.getClassLoader() == Thread.currentThread().getContextClassLoader();
                fields.addAll(type.isArray() ? List.of("length") : names(type.getDeclaredFields(), own));
                methods.addAll(names(own ? type.getDeclaredMethods() : type.getMethods(), own));
            }
        } catch (LinkageError missing) {
            // A member's type is not on the class path. The value itself is still worth having.
        }
        var few = methods.stream().limit(MAX_NAMES).toList();
        return Json.object(
                "name", value.name, "text", value.text, "type", value.typeName, "fields", fields, "methods", few);
    }

    private static List<String> names(Member[] members, boolean own) {
        return Arrays.stream(members)
                .filter(member -> !member.isSynthetic() && member.getDeclaringClass() != Object.class)
                .filter(member -> !Modifier.isStatic(member.getModifiers()))
                .filter(member -> own || Modifier.isPublic(member.getModifiers()))
                .map(Member::getName)
                .toList();
    }
}
