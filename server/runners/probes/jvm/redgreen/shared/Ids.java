// Test ids: `FILE::Nested::method[2]`. They are the same under every build tool and on a worker.

package redgreen.shared;

import java.util.List;

public final class Ids {
    private Ids() {}

    public static String file(String id) {
        int end = id.indexOf("::");
        return end < 0 ? id : id.substring(0, end);
    }

    /** The class that gives a file its name has the file's id. */
    public static String ofClass(String file, String className) {
        String stem = file.substring(file.lastIndexOf('/') + 1, file.lastIndexOf('.'));
        String path = "::" + className.substring(className.lastIndexOf('.') + 1).replace("$", "::");
        return file + ((path + "::").startsWith("::" + stem + "::") ? path.substring(stem.length() + 2) : path);
    }

    /** Of the classes of a test's file, the innermost that holds it; null if none does. */
    public static String owner(String test, List<String> classNames) {
        String owner = null;
        int longest = 0;
        for (String className : classNames) {
            String id = ofClass(file(test), className);
            if (includes(id, test) && id.length() > longest) {
                owner = className;
                longest = id.length();
            }
        }
        return owner;
    }

    /** Whether the first is the second, or the folder, file, class or parameterised test that holds it. */
    public static boolean includes(String outer, String inner) {
        int end = outer.length();
        return outer.equals(".")
                || inner.startsWith(outer)
                        && (inner.length() == end
                                || inner.startsWith("::", end)
                                || inner.charAt(end) == (outer.contains("::") ? '[' : '/'));
    }
}
