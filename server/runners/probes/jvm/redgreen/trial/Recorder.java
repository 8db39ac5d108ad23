// Keeps copies of the calls that tests make of one method. Code that is added to that method calls in here.

package redgreen.trial;

import java.lang.reflect.Method;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Comparator;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import redgreen.bytecode.ClassFile;
import redgreen.bytecode.Rewriter;
import redgreen.shared.Modules;
import redgreen.values.Copier;
import redgreen.values.Describer;

public final class Recorder {
    private static final int MAX_CALLS = 48;
    private static final int MAX_CALLS_OF_TEST = 8;
    /** Past this many, each further test adds only one, as it is too soon to tell which will be kept. */
    private static final int MAX_HELD = 200;
    /** A test that keeps repeating its calls is left alone after this many, or after this long. */
    private static final int MAX_LOOKS = 200;
    private static final long MAX_LOOKING_NANOS = 250_000_000;
    private static final StackWalker STACK = StackWalker.getInstance(StackWalker.Option.RETAIN_CLASS_REFERENCE);

    /** The values belong to the loader of `owner`. `turn` says how many calls its test had added before. */
    record Call(String key, Class<?> owner, Object[] values, int turn, Set<String> tests) {}

    private static volatile Recorder active;

    private final Target target;
    private final Set<String> changedClasses;
    private final Map<String, Call> calls = new LinkedHashMap<>();
    private final Map<String, Long> durations = new HashMap<>();
    /** The calls since the last test ended. A set-up runs before its test is known. */
    private final List<Call> unassigned = new ArrayList<>();
    private ClassFile.Member method;
    private Method isMock;
    private String test;
    private long begun = System.nanoTime();
    private int added;
    private volatile int looks;
    private volatile long lookingNanos;

    /** `changedClasses` are those that some version changes. */
    Recorder(Target target, Set<String> changedClasses) {
        this.target = target;
        this.changedClasses = changedClasses;
    }

    /** The target's class with the calls in it. */
    byte[] addTo(byte[] bytes) {
        var type = new ClassFile(bytes);
        method = target.in(type);
        if (method == null) {
            return bytes;
        }
        var rewriter = new Rewriter(type);
        rewriter.report(method, Recorder.class);
        return rewriter.toBytes();
    }

    static void activate(Recorder recorder) {
        active = recorder;
    }

    synchronized void start(String id) {
        test = id;
        unassigned.forEach(call -> call.tests.add(id));
        unassigned.clear();
    }

    synchronized void finish() {
        if (test != null) {
            durations.put(test, System.nanoTime() - begun);
        }
        forgetTest();
    }

    /** For a test that was stopped, whose time says nothing. */
    synchronized void forgetTest() {
        test = null;
        begun = System.nanoTime();
        added = 0;
        looks = 0;
        lookingNanos = 0;
    }

    /** An upper bound for the time that a call took. */
    synchronized long millisOf(Call call) {
        return call.tests.stream().mapToLong(id -> durations.getOrDefault(id, 0L)).min().orElse(0) / 1_000_000;
    }

    /** Every test's first call comes before any test's second. */
    synchronized List<Call> calls() {
        var made = calls.values().stream().filter(call -> !call.tests.isEmpty());
        return made.sorted(Comparator.comparingInt(Call::turn)).limit(MAX_CALLS).toList();
    }

    /** The list that takes the call's values, or null if they are not wanted. */
    public static Object begin() {
        Recorder recorder = active;
        // Copying may call the method too, as when that is a `hashCode`.
        boolean isWanted = recorder != null && recorder.looks < MAX_LOOKS && recorder.lookingNanos < MAX_LOOKING_NANOS;
        return isWanted && !Thread.holdsLock(recorder) ? new ArrayList<Object>() : null;
    }

    /** A primitive comes boxed. */
    @SuppressWarnings("unchecked")
    public static Object add(Object values, Object value) {
        if (values != null) {
            ((List<Object>) values).add(value);
        }
        return values;
    }

    public static void end(Object values) {
        Recorder recorder = active;
        if (values != null && recorder != null) {
            recorder.look(((List<?>) values).toArray(), STACK.getCallerClass());
        }
    }

    private synchronized void look(Object[] values, Class<?> owner) {
        long started = System.nanoTime();
        try {
            if (STACK.walk(frames -> frames.filter(this::isOfTarget).limit(2).count()) == 1) {
                looks++;
                keep(values, owner);
            }
        } catch (ReflectiveOperationException | RuntimeException | LinkageError | StackOverflowError unusable) {
            // The call is left out, and the test goes on as if nobody had looked.
        } finally {
            lookingNanos += System.nanoTime() - started;
        }
    }

    private boolean isOfTarget(StackWalker.StackFrame frame) {
        return frame.getClassName().equals(target.owner())
                && frame.getMethodName().equals(method.name())
                && frame.getDescriptor().equals(method.descriptor());
    }

    private void keep(Object[] values, Class<?> owner) throws ReflectiveOperationException {
        findMockito();
        String key = keyOf(values);
        Call call = calls.get(key);
        if (call == null && added < (calls.size() < MAX_HELD ? MAX_CALLS_OF_TEST : 1)) {
            Object[] copy = new Copier(owner.getClassLoader()).copyAll(values, owner);
            call = new Call(key, owner, copy, added++, new LinkedHashSet<>());
            calls.put(key, call);
        }
        if (call != null && test != null) {
            call.tests.add(test);
        } else if (call != null) {
            unassigned.add(call);
        }
    }

    /** Equal for equal inputs. */
    String keyOf(Object[] values) {
        return Describer.digest(Describer.forInput(this::isRefused).describe(Arrays.asList(values)));
    }

    /** A mock may have the very class that it stands for. Mockito is slow to start, so it is asked only once in use. */
    private void findMockito() throws ReflectiveOperationException {
        if (isMock == null) {
            Modules.open(ClassLoader.class);
            Method find = ClassLoader.class.getDeclaredMethod("findLoadedClass", String.class);
            find.setAccessible(true);
            var util = (Class<?>) find.invoke(ClassLoader.getSystemClassLoader(), "org.mockito.internal.util.MockUtil");
            isMock = util == null ? null : util.getMethod("isMock", Object.class);
        }
    }

    /** A lambda keeps the code with which it was made, so one from a changed class would hide the change. */
    private boolean isRefused(Object value) {
        Class<?> type = value.getClass();
        if (type.isHidden()) {
            Class<?> host = Copier.hostOf(value);
            return host != null && changedClasses.contains(host.getName()) && !Copier.isConstant(value);
        }
        try {
            return isMock != null && (Boolean) isMock.invoke(null, value);
        } catch (ReflectiveOperationException unknown) {
            return true;
        }
    }
}
