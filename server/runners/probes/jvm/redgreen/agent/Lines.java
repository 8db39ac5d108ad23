// Line coverage. Rewritten classes call in here, and only the first call for a line since the last drain costs time.

package redgreen.agent;

import java.util.ArrayList;
import java.util.BitSet;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import redgreen.bytecode.ClassFile;
import redgreen.bytecode.Rewriter;

public final class Lines {
    private record Line(String file, int number) {}

    private static final int MAX_LINES = 1 << 21;
    private static final boolean[] SEEN = new boolean[MAX_LINES];
    private static final List<Line> LINES = new ArrayList<>();
    private static final BitSet RAN = new BitSet();
    private static final BitSet INITIALISED = new BitSet();
    /** The threads that may still be in a static initialiser. */
    private static final List<Thread> INITIALISING = new ArrayList<>();

    private Lines() {}

    static byte[] measure(ClassFile type, String file) {
        var rewriter = new Rewriter(type);
        var probes = new HashMap<Integer, Integer>();
        for (ClassFile.Member method : type.methods()) {
            var calls = new HashMap<Integer, byte[]>();
            for (var line : type.lines(method).entrySet()) {
                if (!probes.containsKey(line.getValue())) {
                    probes.put(line.getValue(), register(file, line.getValue()));
                }
                int probe = probes.get(line.getValue());
                boolean first = line.getKey() == 0 && method.name().equals("<clinit>");
                if (probe < MAX_LINES) {
                    calls.put(line.getKey(), rewriter.call(Lines.class, first ? "initialise" : "hit", probe));
                }
            }
            if (!calls.isEmpty()) {
                rewriter.insert(method, calls);
            }
        }
        return rewriter.toBytes();
    }

    private static synchronized int register(String file, int number) {
        LINES.add(new Line(file, number));
        return LINES.size() - 1;
    }

    /** The line that declares a compile-time constant has no code, yet takes effect like an initialiser's. */
    static synchronized void constant(String file, int number) {
        INITIALISED.set(register(file, number));
    }

    public static void hit(int probe) {
        if (!SEEN[probe]) {
            note(probe);
        }
    }

    /** The first line of a static initialiser. Lines that have run before may now run as a part of it. */
    public static synchronized void initialise(int probe) {
        forget();
        if (!INITIALISING.contains(Thread.currentThread())) {
            INITIALISING.add(Thread.currentThread());
        }
        note(probe);
    }

    private static synchronized void note(int probe) {
        RAN.set(probe);
        SEEN[probe] = true;
        if (INITIALISING.contains(Thread.currentThread())) {
            for (StackTraceElement frame : new Throwable().getStackTrace()) {
                if (frame.getMethodName().equals("<clinit>")) {
                    INITIALISED.set(probe);
                    return;
                }
            }
            INITIALISING.remove(Thread.currentThread());
        }
    }

    private static void forget() {
        for (int probe = RAN.nextSetBit(0); probe >= 0; probe = RAN.nextSetBit(probe + 1)) {
            SEEN[probe] = false;
        }
    }

    /** The lines that have run since the last call. */
    static synchronized BitSet drain() {
        forget();
        return take(RAN);
    }

    /** The lines that have run in static initialisers since the last call. */
    static synchronized BitSet drainInitialised() {
        return take(INITIALISED);
    }

    private static BitSet take(BitSet probes) {
        BitSet taken = (BitSet) probes.clone();
        probes.clear();
        return taken;
    }

    static synchronized Map<String, Set<Integer>> byFile(BitSet probes) {
        var files = new TreeMap<String, Set<Integer>>();
        for (int probe = probes.nextSetBit(0); probe >= 0; probe = probes.nextSetBit(probe + 1)) {
            Line line = LINES.get(probe);
            files.putIfAbsent(line.file, new TreeSet<>());
            files.get(line.file).add(line.number);
        }
        return files;
    }
}
