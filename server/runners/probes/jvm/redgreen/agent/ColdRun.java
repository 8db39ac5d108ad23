// Reports the tests of one JVM on the channel, each as it happens.
//
// Invariant: `end` is sent only if the build tool, and not a test, has ended the JVM.

package redgreen.agent;

import java.io.FileOutputStream;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.BitSet;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import redgreen.junit.Listener;
import redgreen.shared.Failure;
import redgreen.shared.Ids;
import redgreen.shared.Json;
import redgreen.shared.Sources;
import redgreen.shared.Waits;

final class ColdRun implements Listener {
    private static final long WATCH_MILLIS = 100;
    private static final int MAX_REASON = 2000;

    private record Running(Thread thread, long since, long waitedBefore, BitSet lines) {}

    private final Path channel;
    private final Path root;
    private final Json settings;
    private final LoadedClasses classes;
    /** Null for all. */
    private final List<String> wanted;
    private final Set<String> skip;
    private final boolean coverage;
    private final long timeoutMillis;
    /** Null if no test is to run. */
    private final Waits waits;
    private final Map<String, Running> running = new HashMap<>();
    /** By file, the lines that ran between tests, on which any later test of that file may depend. */
    private final Map<String, BitSet> setUp = new HashMap<>();
    /** Failures that the build tool may yet retry. */
    private final Map<String, Map<String, Object>> held = new LinkedHashMap<>();
    private FileOutputStream out;
    private Description description;
    private boolean preparing;
    private String lastFile;

    ColdRun(Path channel) throws IOException {
        this.channel = channel;
        settings = Json.read(channel.resolve("jvm.json"));
        // A build for a worker, or one that only fetches dependencies, runs no test.
        Json request = settings.get("run_tests").isTrue()
                ? Json.read(channel.resolve("request.json"))
                : Json.parse("{\"tests\": []}");
        root = Path.of(settings.get("root").text());
        wanted = request.get("tests").isNull() ? null : request.get("tests").texts();
        skip = new HashSet<>(request.get("skip").texts());
        coverage = request.get("coverage").isTrue();
        timeoutMillis = request.get("timeout_ms").number();
        waits = settings.get("run_tests").isTrue() ? new Waits(channel) : null;
        classes = new LoadedClasses(root, new Sources(root, settings.get("sources").texts()), coverage);
    }

    LoadedClasses classes() {
        return classes;
    }

    @Override
    public String fileOf(String className) {
        return classes.fileOf(className);
    }

    @Override
    public Set<String> overloads(String className) {
        return classes.overloads(className);
    }

    @Override
    public boolean wants(String id) {
        return !isSkipped(id) && (wanted == null || wanted.stream().anyMatch(outer -> Ids.includes(outer, id)));
    }

    @Override
    public boolean wantsAnyOf(String id) {
        return wants(id) || (!isSkipped(id) && wanted.stream().anyMatch(inner -> Ids.includes(id, inner)));
    }

    private boolean isSkipped(String id) {
        return skip.contains(id) || skip.contains(Ids.file(id));
    }

    @Override
    public synchronized void attach(boolean platform) {
        if (description != null) {
            return;
        }
        description = new Description();
        send("type", "hello");
        send("type", "version", "name", "Java", "version", System.getProperty("java.version"));
        try {
            if (settings.get("describe").isTrue()) {
                description.write(channel.resolve("built"), root, platform, classes.junitLocations());
            }
            if (settings.get("describe").isTrue() && settings.get("run_tests").isTrue()) {
                KeptOutputs.copy(root, description.classPath(), channel.resolve("built"));
            }
        } catch (IOException error) {
            throw new UncheckedIOException(error);
        }
        Runtime.getRuntime().addShutdownHook(new Thread(this::end, "redgreen-end"));
        var watchdog = new Thread(this::watch, "redgreen-watchdog");
        watchdog.setDaemon(true);
        watchdog.start();
    }

    @Override
    public synchronized void prepare(String id) {
        leave();
        lastFile = Ids.file(id);
        preparing = true;
        send("type", "start", "id", lastFile);
    }

    private void leave() {
        if (preparing) {
            preparing = false;
            send("type", "leave", "id", lastFile);
        }
    }

    @Override
    public synchronized void start(String id) {
        leave();
        if (wantsAnyOf(id)) {
            credit(id);
            running.put(id, new Running(Thread.currentThread(), System.nanoTime(), waits.nanos(), new BitSet()));
            send("type", "start", "id", id);
        }
    }

    /** Tests that run side by side cannot be told apart, so each is credited with the lines of all. */
    private void credit(String id) {
        BitSet lines = coverage ? Lines.drain() : new BitSet();
        BitSet shared = setUp.computeIfAbsent(Ids.file(id), file -> new BitSet());
        if (running.isEmpty()) {
            shared.or(lines);
        }
        running.values().forEach(test -> test.lines.or(lines));
    }

    @Override
    public void finish(String id, Status status, Throwable error) {
        Failure failure = status == Status.FAILED && error != null ? Failure.of(error, this::fileOf) : null;
        String reason = status == Status.SKIPPED && error != null ? error.getMessage() : null;
        report(id, status, failure, reason == null || reason.isEmpty() ? null : shortened(reason));
    }

    private static String shortened(String text) {
        return text.substring(0, Math.min(text.length(), MAX_REASON));
    }

    @Override
    public void aside(Status status) {
        send("type", "aside", "status", status.name().toLowerCase(Locale.ROOT));
    }

    private synchronized void report(String id, Status status, Failure failure, String skipReason) {
        leave();
        if (!id.equals(".") && !wantsAnyOf(id)) {
            aside(status);
            return;
        }
        credit(id);
        Running test = running.remove(id);
        BitSet lines = test == null ? new BitSet() : test.lines;
        lines.or(setUp.get(Ids.file(id)));
        var result = Json.object(
                "type", "result",
                "id", id.equals(".") ? settings.get("project").text() : id,
                "status", status.name().toLowerCase(Locale.ROOT),
                "line", classes.lineOf(id),
                "seconds", test == null ? 0.0 : (System.nanoTime() - test.since) / 1e9,
                "error", failure == null ? null : failure.toJson(this::fileOf),
                "skip_reason", skipReason,
                "retried", status == Status.PASSED && held.remove(id) != null,
                "coverage", coverage ? Lines.byFile(lines) : null);
        if (status == Status.FAILED && settings.get("retries").isTrue()) {
            held.putIfAbsent(id, result);
            send("type", "leave", "id", id);
        } else {
            send(result);
        }
        sendLoaded();
    }

    private void sendLoaded() {
        Map<String, Object> loaded = classes.news(description.classPath());
        if (loaded != null) {
            send(loaded);
        }
        BitSet initialised = coverage ? Lines.drainInitialised() : new BitSet();
        if (!initialised.isEmpty()) {
            send("type", "load_coverage", "coverage", Lines.byFile(initialised));
        }
    }

    @Override
    public void problem(String text) {
        send("type", "problem", "text", text);
        Runtime.getRuntime().halt(1);
    }

    private void watch() {
        while (timeoutMillis > 0) {
            try {
                Thread.sleep(WATCH_MILLIS);
            } catch (InterruptedException byATest) {
                continue;
            }
            stopOverdue();
        }
    }

    /** No thread can be stopped safely. The JVM ends with the test begun anew, so the run resumes after it. */
    private synchronized void stopOverdue() {
        for (var entry : List.copyOf(running.entrySet())) {
            Running test = entry.getValue();
            long waited = waits.nanos() - test.waitedBefore;
            if ((System.nanoTime() - test.since - waited) / 1_000_000 > timeoutMillis) {
                Failure timeout = Failure.timeout(timeoutMillis, test.thread.getStackTrace());
                report(entry.getKey(), Status.FAILED, timeout, null);
                held.values().forEach(this::send);
                running.keySet().forEach(id -> send("type", "leave", "id", id));
                send("type", "start", "id", entry.getKey());
                Runtime.getRuntime().halt(1);
            }
        }
    }

    private synchronized void end() {
        held.values().forEach(this::send);
        sendLoaded();
        if (!exitedUnderJUnit()) {
            leave();
            send("type", "end");
        } else if (running.isEmpty() && lastFile != null) {
            send("type", "start", "id", lastFile);
        }
    }

    private static boolean exitedUnderJUnit() {
        return Thread.getAllStackTraces().values().stream()
                .anyMatch(stack -> passes(stack, "java.lang.Shutdown") && passes(stack, "org.junit."));
    }

    private static boolean passes(StackTraceElement[] stack, String prefix) {
        return Arrays.stream(stack).anyMatch(frame -> frame.getClassName().startsWith(prefix));
    }

    private void send(Object... pairs) {
        send(Json.object(pairs));
    }

    /** A stream, as a channel would be closed by a test that interrupts its own thread. */
    private synchronized void send(Map<String, Object> message) {
        try {
            out = out != null ? out : new FileOutputStream(Files.createTempFile(channel, "jvm", ".jsonl").toFile());
            out.write((Json.write(message) + "\n").getBytes(StandardCharsets.US_ASCII));
        } catch (IOException error) {
            throw new UncheckedIOException(error);
        }
    }
}
