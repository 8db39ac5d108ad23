// Keeps a replayed call from acting outside its JVM, and tells errors that are thrown on purpose from accidents.
//
// It sees only the calls that the project's own classes make, and not what a library does for them.

package redgreen.trial;

import java.util.HashMap;
import java.util.Set;
import java.util.regex.Pattern;
import redgreen.bytecode.ClassFile;
import redgreen.bytecode.Rewriter;

public final class Fence {
    private static final Pattern EFFECTS = Pattern.compile(String.join("|",
            "java\\.nio\\.file\\.Files\\.(write|delete|create|move|copy|set|newOutput|newBufferedWriter|newByte).*",
            "java\\.nio\\.channels\\.\\w*Channel\\.open.*",
            "java\\.io\\.File\\.(delete|mkdir|rename|create|set).*",
            "java\\.io\\.(FileOutputStream|FileWriter|RandomAccessFile)\\.<init>.*",
            "java\\.io\\.Print(Writer|Stream)\\.<init>\\(Ljava/(lang/String|io/File);.*",
            "java\\.lang\\.(ProcessBuilder\\.start|Runtime\\.(exec|exit|halt)|System\\.exit).*",
            "java\\.net\\.(\\w*Socket\\.|URL\\.open|http\\.HttpClient\\.send).*",
            "java\\.sql\\.DriverManager\\.getConnection.*"));
    /** The errors that the JVM makes by itself, in the middle of a project's method. */
    private static final Set<String> IMPLICIT = Set.of(
            "java.lang.NullPointerException", "java.lang.ArithmeticException", "java.lang.ClassCastException",
            "java.lang.ArrayIndexOutOfBoundsException", "java.lang.ArrayStoreException",
            "java.lang.NegativeArraySizeException", "java.lang.StackOverflowError", "java.lang.OutOfMemoryError");

    private static volatile boolean wasHit;
    private static volatile boolean madeImplicitError;

    private Fence() {}

    static byte[] addTo(byte[] bytes) {
        var type = new ClassFile(bytes);
        var rewriter = new Rewriter(type);
        for (ClassFile.Member method : type.methods()) {
            var calls = new HashMap<Integer, byte[]>();
            rewriter.invocations(method).forEach((offset, callee) -> {
                if (callee.startsWith("java.") && EFFECTS.matcher(callee).matches()) {
                    calls.put(offset, rewriter.call(Fence.class, "refuse"));
                } else if (callee.contains(".<init>") && IMPLICIT.contains(callee.substring(0, callee.indexOf(".<")))) {
                    calls.put(offset, rewriter.call(Fence.class, "noteError"));
                }
            });
            if (!calls.isEmpty()) {
                rewriter.insert(method, calls);
            }
        }
        return rewriter.toBytes();
    }

    static void reset() {
        wasHit = false;
        madeImplicitError = false;
    }

    static boolean wasHit() {
        return wasHit;
    }

    /** For an error whose stack begins in the project's code: whether that code has made it. */
    static boolean isDeliberate(Throwable error) {
        return madeImplicitError || !IMPLICIT.contains(error.getClass().getName());
    }

    public static void refuse() {
        wasHit = true;
        throw new Error("a replayed call may not act outside its JVM");
    }

    public static void noteError() {
        madeImplicitError = true;
    }
}
