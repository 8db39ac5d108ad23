// A thrown error in the protocol's terms. Every text is bounded, and no error's own code can break the report.

package redgreen.shared;

import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.function.UnaryOperator;
import java.util.regex.Pattern;

public record Failure(String kind, String message, List<StackTraceElement> stack, String expected, String actual) {
    private static final int MAX_TEXT = 4000;
    private static final int MAX_CAUSES = 8;
    private static final int MAX_FRAMES = 60;
    /** How JUnit 4 and Hamcrest word a comparison. */
    private static final Pattern COMPARISON =
            Pattern.compile("(?s)expected: ?<(.*)> but was: ?<(.*)>$|\nExpected: (?:is )?(.*)\n +but: was (.*)$");

    public static Failure timeout(long millis, StackTraceElement[] stack) {
        return new Failure("Timeout", "did not end within " + millis / 1000.0 + " s", List.of(stack), null, null);
    }

    /** The stack is that of the first cause which passed through the project. */
    public static Failure of(Throwable error, UnaryOperator<String> fileOfClass) {
        String name = error.getClass().getName();
        String kind = name.substring(Math.max(name.lastIndexOf('.'), name.lastIndexOf('$')) + 1);
        var message = new StringBuilder(messageOf(error));
        // Which of the two a test sees depends only on whether it was the first to touch the class.
        if (error instanceof NoClassDefFoundError && message.indexOf("Could not initialize class") == 0) {
            kind = "ExceptionInInitializerError";
        }
        List<StackTraceElement> stack = List.of(error.getStackTrace());
        Throwable compared = error;
        Throwable cause = error.getCause();
        for (int depth = 0; cause != null && depth < MAX_CAUSES; cause = cause.getCause(), depth++) {
            message.append(message.length() == 0 ? "" : "\n").append("caused by ").append(cause.getClass().getName());
            message.append(": ").append(messageOf(cause));
            List<StackTraceElement> deeper = List.of(cause.getStackTrace());
            if (deeper.stream().anyMatch(frame -> fileOfClass.apply(frame.getClassName()) != null)) {
                stack = deeper;
            }
        }
        if (kind.equals("MultipleFailuresError") && error.getSuppressed().length > 0) {
            compared = error.getSuppressed()[0];
            stack = List.of(compared.getStackTrace());
        }
        String expected = side(compared, "getExpected");
        String actual = side(compared, "getActual");
        var worded = COMPARISON.matcher(messageOf(compared));
        if (expected == null && compared instanceof AssertionError && worded.find()) {
            int group = worded.group(1) != null ? 1 : 3;
            expected = worded.group(group);
            actual = worded.group(group + 1);
        }
        return new Failure(kind, bounded(message.toString()), stack, expected, actual);
    }

    private static String messageOf(Throwable error) {
        try {
            return error.getMessage() == null ? "" : bounded(error.getMessage());
        } catch (RuntimeException | StackOverflowError broken) {
            return "(the error's message cannot be read)";
        }
    }

    private static String side(Throwable error, String getter) {
        try {
            Object side = error instanceof AssertionError ? error.getClass().getMethod(getter).invoke(error) : null;
            boolean wrapped = side != null && side.getClass().getName().equals("org.opentest4j.ValueWrapper");
            side = wrapped ? side.getClass().getMethod("getStringRepresentation").invoke(side) : side;
            return side instanceof String text ? bounded(text) : null;
        } catch (ReflectiveOperationException noComparison) {
            return null;
        }
    }

    private static String bounded(String text) {
        return text.length() > MAX_TEXT ? text.substring(0, MAX_TEXT) + "..." : text;
    }

    public Map<String, Object> toJson(UnaryOperator<String> fileOfClass) {
        var frames = new ArrayList<Map<String, Object>>();
        for (StackTraceElement frame : stack) {
            String file = fileOfClass.apply(frame.getClassName());
            if (file != null && frame.getLineNumber() > 0) {
                frames.add(Json.object("file", file, "line", frame.getLineNumber(), "function", function(frame)));
            }
        }
        if (frames.size() > MAX_FRAMES) {
            frames.subList(MAX_FRAMES / 2, frames.size() - MAX_FRAMES / 2).clear();
        }
        Collections.reverse(frames);
        return Json.object("kind", kind, "message", message, "frames", frames, "expected", expected, "actual", actual);
    }

    /** A lambda's number changes with edits elsewhere, so it goes by the method that holds it. */
    private static String function(StackTraceElement frame) {
        String name = frame.getMethodName().replaceFirst("^lambda\\$(.+?)\\$.*", "$1");
        return name.equals("<init>") ? frame.getClassName().replaceFirst(".*[.$]", "") : name;
    }
}
