// Runs the versions of a method on its recorded calls, and on variations of them.
//
// Invariant: each run gets its own copy of the input, and a result holds nothing that is peculiar to a class loader.

package redgreen.trial;

import java.math.BigDecimal;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.HashMap;
import java.util.HashSet;
import java.util.IdentityHashMap;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.StringJoiner;
import redgreen.shared.Json;
import redgreen.values.Copier;
import redgreen.values.Describer;
import redgreen.values.Printer;
import redgreen.values.Unusable;
import redgreen.values.Variations;

final class Replay {
    private static final int MAX_TEXT = 200;
    private static final int MAX_BORROWED = 12;
    /** How many inputs are shrunk, and the share of the request's time that each gets on top. */
    private static final int MAX_SHRUNK = 2;
    private static final double SHRINKING_SHARE = 0.4;
    private static final long MILLISECOND = 1_000_000;
    /** For initialising a class, and for copying, comparing or printing the values of one call. */
    private static final long HANDLING_MILLIS = 1000;
    /** What the last input may take beyond a call of each version. redgreen waits a little longer than that. */
    private static final long OVERTIME_MILLIS = 3000;
    /** How many times as long as the recorded call any call may take. */
    private static final int SLOWDOWN = 4;
    /** A version that has hung this often gets only a part of the limit, or it would use up the time of all. */
    private static final int USUAL_HANGS = 2;
    private static final int SHORT_LIMIT_DIVISOR = 5;
    private static final Map<String, Object> HANG =
            Json.object("kind", "hang", "text", "", "is_source", false, "digest", "hang");

    /** A recorded call, from which variations are made. */
    private static final class Origin {
        final Recorder.Call call;
        long millis;
        Iterator<Variations.Variation> variations;

        Origin(Recorder.Call call) {
            this.call = call;
        }
    }

    /** One input, and what has come of it so far. */
    private static final class Input {
        final Origin origin;
        final Object[] values;
        final Map<String, Object> entry = new HashMap<>();
        final Map<String, Map<String, Object>> byDigest = new HashMap<>();
        final Object[] results;

        Input(Origin origin, Object[] values, int versions) {
            this.origin = origin;
            this.values = values;
            results = new Object[versions];
        }

        int length() {
            return entry.get("call").toString().length();
        }

        /** How the versions end, if they differ. Else null. */
        String difference() {
            var ends = new StringJoiner(",");
            for (Object result : results) {
                if (result instanceof Map<?, ?> fields) {
                    ends.add(fields.get("kind") + " " + fields.get("raised"));
                }
            }
            return byDigest.size() > 1 && entry.get("steady").equals(true) ? ends.toString() : null;
        }
    }

    final Recorder recorder;
    private final Json options;
    private final Target target;
    private final Watchdog watchdog;
    private final List<String> statuses = new ArrayList<>();
    private final List<Version> versions = new ArrayList<>();
    private final int[] hangs;
    private final List<Input> inputs = Collections.synchronizedList(new ArrayList<>());
    private final Set<String> keys = new HashSet<>();
    private final Map<byte[], byte[]> prepared = Collections.synchronizedMap(new IdentityHashMap<>());
    private Version twin;
    private long lastStart;
    private long deadline;
    /** The input and the version that are being called. */
    private volatile Input current;
    private volatile int calling = -1;
    /** The JVM should serve no further trial. */
    volatile boolean spent;

    Replay(Project project, Json options, Clock clock) {
        this.options = options;
        target = Target.of(options.get("target"));
        watchdog = new Watchdog(clock);
        Map<String, byte[]> shared = Project.decode(options.get("shared"));
        var changed = new HashSet<String>();
        for (Json version : options.get("versions").items()) {
            String standIn = version.get("stand_in").text();
            Map<String, byte[]> classes = standIn.isEmpty() ? Project.decode(version.get("classes")) : shared;
            changed.addAll(classes.keySet());
            statuses.add(version.get("status").text());
            versions.add(new Version(project, target, classes, standIn, this::prepare));
        }
        hangs = new int[versions.size()];
        recorder = new Recorder(target, changed);
    }

    String owner() {
        return target.owner();
    }

    private byte[] prepare(byte[] bytes) {
        return prepared.computeIfAbsent(bytes, plain -> Guard.addTo(Fence.addTo(plain)));
    }

    /** The `replay` of the reply. */
    Map<String, Object> run() throws InterruptedException {
        if (!watchdog.supervise(this::play)) {
            spent = true;
            if (calling >= 0) {
                current.results[calling] = HANG;
                inputs.add(current);
            }
        }
        var entries = new ArrayList<Object>();
        for (Input input : List.copyOf(inputs)) {
            for (int number = 0; number < versions.size(); number++) {
                input.results[number] = isOk(number) ? input.results[number] : null;
            }
            input.entry.put("results", Arrays.asList(input.results));
            entries.add(input.entry);
        }
        return Json.object("versions", statuses, "inputs", entries);
    }

    private boolean isOk(int number) {
        return statuses.get(number).equals("ok");
    }

    private boolean hasRoom() {
        return inputs.size() < options.get("inputs").number() && System.nanoTime() <= lastStart && !spent;
    }

    private void play() {
        List<Recorder.Call> calls = recorder.calls();
        for (int number = 0; number < versions.size() && !calls.isEmpty(); number++) {
            load(number);
        }
        lastStart = System.nanoTime() + options.get("time_ms").number() * MILLISECOND;
        deadline = lastStart + (versions.size() * options.get("call_ms").number() + OVERTIME_MILLIS) * MILLISECOND;
        calls.forEach(call -> keys.add(call.key()));
        var turns = new ArrayDeque<Origin>();
        for (Recorder.Call call : calls) {
            var origin = new Origin(call);
            if (hasRoom() && tryInput(new Input(origin, call.values(), versions.size()), false)) {
                turns.add(origin);
            }
        }
        while (!turns.isEmpty() && hasRoom()) {
            Origin origin = turns.remove();
            Object[] values = nextVariation(origin, calls);
            if (values != null) {
                tryInput(new Input(origin, values, versions.size()), true);
                turns.add(origin);
            }
        }
        if (options.get("as_caller").isTrue()) {
            shrink();
        }
    }

    /** For each way in which the versions differ, looks for a shorter input that shows it. */
    private void shrink() {
        var shortest = new LinkedHashMap<String, Input>();
        for (Input input : List.copyOf(inputs)) {
            if (input.difference() != null) {
                shortest.merge(input.difference(), input, (one, other) -> one.length() <= other.length() ? one : other);
            }
        }
        for (Input start : shortest.values().stream().limit(MAX_SHRUNK).toList()) {
            long until = System.nanoTime() + (long) (options.get("time_ms").number() * SHRINKING_SHARE) * MILLISECOND;
            Input best = start;
            while (best != null) {
                best = shorter(best, until);
            }
        }
    }

    /** An input that is one step simpler and differs in the same way, or null. */
    private Input shorter(Input known, long until) {
        for (Variations.Variation reduction : variations().reductionsOf(known.values)) {
            if (System.nanoTime() > until || spent) {
                break;
            }
            try {
                Object[] values = watchdog.step(HANDLING_MILLIS, () -> varied(known.origin, known.values, reduction));
                var input = new Input(known.origin, values, versions.size());
                boolean isPlayed = values != null && tryInput(input, true);
                if (isPlayed && known.difference().equals(input.difference()) && input.length() < known.length()) {
                    return input;
                }
            } catch (Exception | Error unfit) {
                // A constructor has refused the value.
            }
        }
        return null;
    }

    private void load(int number) {
        try {
            if (isOk(number)) {
                watchdog.step(HANDLING_MILLIS, versions.get(number)::load);
            }
        } catch (Exception | Error unloadable) {
            statuses.set(number, "unsupported");
        }
    }

    /** Null if there is no new one. */
    private Object[] nextVariation(Origin origin, List<Recorder.Call> calls) {
        while (origin.variations == null || origin.variations.hasNext()) {
            try {
                Object[] values = watchdog.step(HANDLING_MILLIS, () -> vary(origin, calls));
                if (values != null) {
                    return values;
                }
            } catch (Exception | Error unfit) {
                // A record's constructor has refused the value, or its place cannot hold it.
            }
        }
        return null;
    }

    /** Null if the variation repeats an input. */
    private Object[] vary(Origin origin, List<Recorder.Call> calls) throws ReflectiveOperationException {
        Recorder.Call call = origin.call;
        if (origin.variations == null) {
            origin.variations = Collections.emptyIterator();
            origin.variations = variations().of(call.values(), borrowed(call, calls)).iterator();
            return null;
        }
        return varied(origin, call.values(), origin.variations.next());
    }

    private Variations variations() {
        var numbers = options.get("numbers").items().stream().map(number -> decimal(number.value())).toList();
        return new Variations(numbers, options.get("strings").texts(), options.get("as_caller").isTrue());
    }

    /** Null if it repeats an input. */
    private Object[] varied(Origin origin, Object[] given, Variations.Variation variation)
            throws ReflectiveOperationException {
        var copier = new Copier(origin.call.owner().getClassLoader());
        Object[] values = copier.copyAll(given, origin.call.owner());
        variation.applyTo(values, copier);
        return keys.add(recorder.keyOf(values)) ? values : null;
    }

    private static BigDecimal decimal(Object number) {
        BigDecimal exact = new BigDecimal(number.toString()).stripTrailingZeros();
        return exact.setScale(Math.max(0, exact.scale()));
    }

    /** For each argument, those that other calls had in its place. */
    private List<List<Object>> borrowed(Recorder.Call call, List<Recorder.Call> calls) {
        var borrowed = new ArrayList<List<Object>>();
        int count = call.values().length;
        for (int at = 0; at < count; at++) {
            var values = new ArrayList<Object>();
            for (Recorder.Call other : calls) {
                if (other != call && at >= count - target.parameters().size() && values.size() < MAX_BORROWED) {
                    values.add(other.values()[at]);
                }
            }
            borrowed.add(values);
        }
        return borrowed;
    }

    /** Whether the input was of use. */
    private boolean tryInput(Input input, boolean isVaried) {
        input.entry.putAll(Json.object("tests", input.origin.call.tests(), "varied", isVaried, "steady", true));
        current = input;
        try {
            compare(input, isVaried);
            return inputs.add(input);
        } catch (Exception | Error unusable) {
            spent |= unusable instanceof OutOfMemoryError;
            return false;
        }
    }

    private void compare(Input input, boolean isVaried) throws Exception {
        int first = statuses.indexOf("ok");
        Version base = versions.get(first);
        Origin origin = input.origin;
        watchdog.step(HANDLING_MILLIS, () -> introduce(input, base));
        long usualMillis = isVaried ? origin.millis : recorder.millisOf(origin.call);
        Map<String, Object> expected = run(first, base, input, usualMillis);
        input.results[first] = expected;
        if (expected == null) {
            throw new Unusable();
        }
        // The second run of a recorded call shows how long one takes.
        long started = System.nanoTime();
        boolean isSteady = isSame(expected, run(first, base, input, expected == HANG ? 0 : usualMillis));
        if (!isVaried && expected != HANG) {
            origin.millis = (System.nanoTime() - started) / MILLISECOND;
        }
        for (int number = first + 1; number < versions.size(); number++) {
            if (isOk(number)) {
                input.results[number] = run(number, versions.get(number), input, origin.millis);
            }
        }
        // The versions may differ only in the time at which they ran, or in the hash codes of their objects.
        if (isSteady && input.byDigest.size() > 1 && expected != HANG) {
            twin = twin != null ? twin : watchdog.step(HANDLING_MILLIS, base.twin()::load);
            isSteady = isSame(expected, run(first, twin, input, origin.millis));
        }
        input.entry.put("steady", isSteady);
    }

    private static boolean isSame(Map<String, Object> expected, Map<String, Object> result) {
        return result != null && result.get("digest").equals(expected.get("digest"));
    }

    private Input introduce(Input input, Version version) {
        Target.Written call = target.write(version.executable, input.values);
        input.entry.putAll(Json.object("call", call.text(), "is_source", call.isSource()));
        return input;
    }

    /** Null if the version cannot take the input. `usualMillis` is about what such a call takes. */
    private Map<String, Object> run(int number, Version version, Input input, long usualMillis) throws Exception {
        long limit = options.get("call_ms").number() / (hangs[number] < USUAL_HANGS ? 1 : SHORT_LIMIT_DIVISOR);
        if (System.nanoTime() > deadline) {
            throw new Unusable();
        }
        try {
            Class<?> owner = input.origin.call.owner();
            Object[] values = watchdog.step(HANDLING_MILLIS, () -> version.adopt(input.values, owner));
            List<String> before = watchdog.step(HANDLING_MILLIS, () -> describe(values));
            Version.End end = call(number, version, values, Math.max(limit, SLOWDOWN * usualMillis));
            if (end == null) {
                return HANG;
            }
            return watchdog.step(HANDLING_MILLIS, () -> result(version, end, values, before, input));
        } catch (Copier.Mismatch | NoSuchFieldException unfit) {
            statuses.set(number, "unsupported");
            return null;
        }
    }

    /** Null if the call hangs. */
    private Version.End call(int number, Version version, Object[] values, long limit) throws Exception {
        Fence.reset();
        calling = number;
        Version.End end = null;
        try {
            end = watchdog.step(limit, () -> version.call(values));
        } catch (Watchdog.Hang hang) {
            hangs[number]++;
        } finally {
            calling = -1;
        }
        Throwable error = end == null ? null : end.error();
        spent |= error instanceof OutOfMemoryError;
        // A class whose initialisation was stopped stays broken.
        if (error instanceof NoClassDefFoundError) {
            watchdog.step(HANDLING_MILLIS, version::load);
        }
        if (Fence.wasHit() || error instanceof NoClassDefFoundError || error instanceof Unusable) {
            throw new Unusable();
        }
        return end;
    }

    private static List<String> describe(Object[] values) {
        return Arrays.stream(values).map(Describer.forResult()::describe).toList();
    }

    private Map<String, Object> result(
            Version version, Version.End end, Object[] values, List<String> before, Input input) {
        List<String> after = describe(values);
        String error = end.error() == null ? "" : end.error().getClass().getName();
        String value = Describer.forResult().describe(end.value());
        String digest = Describer.digest(error + " " + end.isDrained() + " " + value + after);
        if (end.error() == null && input.byDigest.containsKey(digest)) {
            return input.byDigest.get(digest);
        }
        Map<String, Object> result = Json.object("digest", digest, "changed", changes(values, before, after));
        if (end.error() == null) {
            var printer = new Printer(MAX_TEXT);
            String text = version.isVoid() ? "void" : printer.finish(printer.show(end.value()));
            // Two arrays are never equal.
            boolean isArray = end.value() != null && end.value().getClass().isArray();
            boolean isSource = printer.isSource() && !isArray && !version.isVoid() && !end.isAwaited();
            result.putAll(Json.object("kind", "value", "text", text, "is_source", isSource));
        } else {
            String text = end.error().getClass().getSimpleName();
            result.putAll(Json.object("kind", "error", "text", text, "is_source", false));
            result.put("raised", version.raised(end.error()));
        }
        input.byDigest.put(digest, result);
        return result;
    }

    /** Null if the call has altered none of its values. */
    private String changes(Object[] values, List<String> before, List<String> after) {
        var printer = new Printer(MAX_TEXT);
        var changes = new StringJoiner(", ");
        for (int at = 0; at < values.length; at++) {
            if (!before.get(at).equals(after.get(at))) {
                changes.add(target.nameOf(at, values.length) + " = " + printer.show(values[at]));
            }
        }
        return changes.length() == 0 ? null : printer.finish(changes.toString());
    }
}
