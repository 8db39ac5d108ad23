// Records what each of a report's statements gave.
//
// It is appended to a scratch test, whose failure messages carry the answer back in parts, so it imports nothing.

final class RedgreenObserver {
    private static final int MAX_TEXT = 3000;

    private final String[] records;
    private volatile int current;
    private Object value;

    RedgreenObserver(int steps) {
        records = new String[steps];
    }

    interface Action {
        void run() throws Throwable;
    }

    interface Expression {
        Object get() throws Throwable;
    }

    /** Runs the statements, and returns the answer. A statement that is never reached has an empty record. */
    String observe(long seconds, Action statements) throws InterruptedException {
        Thread thread = new Thread(() -> {
            try {
                statements.run();
            } catch (Throwable error) {
                failed(error);
            }
        });
        thread.setDaemon(true);
        thread.start();
        thread.join(seconds * 1000);
        if (thread.isAlive()) {
            records[current] = "\"error\":{\"kinds\":[\"Timeout\"],\"message\":\"did not end\"},\"values\":[";
        }
        java.util.StringJoiner steps = new java.util.StringJoiner(",", "{\"steps\":[", "]}");
        for (String record : records) {
            steps.add(record == null ? "{\"skipped\":true}" : "{" + record.replaceFirst(",$", "") + "]}");
        }
        byte[] bytes = steps.toString().getBytes(java.nio.charset.StandardCharsets.UTF_8);
        return java.util.Base64.getEncoder().encodeToString(bytes);
    }

    void begin(int step) {
        current = step;
        value = null;
        records[step] = "\"values\":[";
    }

    /** The compiler picks this overload for a call that returns nothing. */
    void call(Action action) throws Throwable {
        action.run();
    }

    void call(Expression expression) throws Throwable {
        see(expression.get());
    }

    void see(Object seen) {
        value = seen;
        String text = java.util.Arrays.deepToString(new Object[] {seen});
        text = quote(text.substring(1, text.length() - 1));
        records[current] = describe(seen) + ",\"repr\":" + text + ",\"text\":" + text
                + ",\"truthy\":" + Boolean.TRUE.equals(seen) + ",\"values\":[";
    }

    void compare(int claim, Object other) {
        boolean equal = value instanceof Number && other instanceof Number
                ? value.toString().equals(other.toString())
                : java.util.Objects.deepEquals(value, other);
        records[current] += "{\"claim\":" + claim + ",\"equal\":" + equal + "," + describe(other) + "},";
    }

    void failed(Throwable error) {
        java.util.StringJoiner kinds = new java.util.StringJoiner(",");
        for (Class<?> kind = error.getClass(); kind != null; kind = kind.getSuperclass()) {
            kinds.add(quote(kind.getSimpleName()));
        }
        String message = quote(java.util.Objects.toString(error.getMessage(), ""));
        records[current] = "\"error\":{\"kinds\":[" + kinds + "],\"message\":" + message + "},\"values\":[";
    }

    private static String describe(Object seen) {
        String shape = "object";
        if (seen == null) {
            shape = "none";
        } else if (seen instanceof Boolean) {
            shape = "bool";
        } else if (seen instanceof Integer || seen instanceof Long) {
            shape = "int";
        } else if (seen instanceof String) {
            shape = "text";
        } else if (seen.getClass().isArray()) {
            shape = "array";
        }
        return "\"shape\":\"" + shape + "\",\"class\":" + quote(seen == null ? "" : seen.getClass().getSimpleName());
    }

    private static String quote(String text) {
        StringBuilder quoted = new StringBuilder("\"");
        for (char c : text.substring(0, Math.min(text.length(), MAX_TEXT)).toCharArray()) {
            quoted.append(c < ' ' || c == '"' || c == '\\' ? String.format("\\u%04x", (int) c) : String.valueOf(c));
        }
        return quoted.append('"').toString();
    }
}
