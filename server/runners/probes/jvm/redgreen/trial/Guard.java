// Stops a candidate that does not end. The project's classes call in here in every method and every loop.

package redgreen.trial;

import java.util.HashMap;
import redgreen.bytecode.ClassFile;
import redgreen.bytecode.Rewriter;

public final class Guard {
    /** How long a stopped thread has to unwind. */
    static final long UNWIND_MILLIS = 1000;

    private static volatile boolean stopping;

    private Guard() {}

    static byte[] addTo(byte[] bytes) {
        var type = new ClassFile(bytes);
        var rewriter = new Rewriter(type);
        byte[] check = rewriter.call(Guard.class, "check");
        for (ClassFile.Member method : type.methods()) {
            if (method.attribute("Code") != null) {
                var calls = new HashMap<Integer, byte[]>();
                calls.put(0, check);
                rewriter.loopHeads(method).forEach(head -> calls.put(head, check));
                rewriter.insert(method, calls);
            }
        }
        return rewriter.toBytes();
    }

    static void stop(boolean now) {
        stopping = now;
    }

    public static void check() {
        if (stopping) {
            throw new Error("redgreen has stopped this test");
        }
    }
}
