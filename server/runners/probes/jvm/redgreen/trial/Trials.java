// The main class of a warm test JVM: one set-up line on standard input, then one line for each trial.
//
// Invariant: a trial starts from the same system properties, locale, time zone and streams as the first.

package redgreen.trial;

import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStream;
import java.io.InputStreamReader;
import java.io.OutputStream;
import java.io.PrintStream;
import java.lang.management.ManagementFactory;
import java.nio.charset.StandardCharsets;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Properties;
import java.util.TimeZone;
import redgreen.junit.Launcher;
import redgreen.shared.Json;
import redgreen.shared.Waits;

public final class Trials {
    /** Starts a reply. The JVM and programs that tests start write to standard output too. */
    public static final String REPLY = "redgreen-reply ";

    private static final long POLL_MILLIS = 10;
    /** What recording may add to twice a test's limit. */
    private static final long RECORDING_MILLIS = 250;
    /** A library's cache can keep the classes of old trials alive. */
    private static final long MAX_CLASS_BYTES = 512L << 20;

    private final Project project;
    private final Launcher launcher;
    private final Waits waits;
    private final Clock clock;
    private final Map<String, List<String>> classes = new HashMap<>();
    private final Properties properties;
    private final Locale locale = Locale.getDefault();
    private final TimeZone zone = TimeZone.getDefault();
    /** A test's thread is beyond stopping, so this JVM must go. */
    private boolean spent;

    private Trials(Json setup) throws IOException {
        waits = new Waits(Path.of(System.getenv("REDGREEN_CHANNEL")));
        clock = new Clock(waits);
        project = new Project(setup);
        launcher = new Launcher(setup.get("platform").isTrue());
        project.files.forEach((name, file) -> classes.computeIfAbsent(file, key -> new ArrayList<>()).add(name));
        properties = System.getProperties();
        setup.get("properties").textMap().forEach(properties::putIfAbsent);
    }

    public static void main(String[] args) throws IOException, InterruptedException {
        var requests = new BufferedReader(new InputStreamReader(System.in, StandardCharsets.US_ASCII));
        PrintStream replies = System.out;
        var trials = new Trials(Json.parse(requests.readLine()));
        for (String line = requests.readLine(); line != null; line = requests.readLine()) {
            replies.println("\n" + REPLY + Json.write(trials.answer(Json.parse(line))));
            replies.flush();
        }
        Runtime.getRuntime().halt(0);
    }

    private Map<String, Object> answer(Json request) throws InterruptedException {
        Map<String, byte[]> changed = Project.decode(request.get("classes"));
        List<String> tests = request.get("tests").texts();
        long millis = request.get("timeout_ms").number();
        Map<String, Object> reply = request.get("replay").isNull()
                ? trial(changed, tests, millis, request.get("watch").items())
                : replay(changed, tests, 2 * millis + RECORDING_MILLIS, request.get("replay"));
        long forClasses = ManagementFactory.getMemoryMXBean().getNonHeapMemoryUsage().getUsed();
        reply.put("spent", spent || forClasses > MAX_CLASS_BYTES);
        return reply;
    }

    private Map<String, Object> trial(Map<String, byte[]> changed, List<String> tests, long millis, List<Json> watches)
            throws InterruptedException {
        // Most candidates fail the first test, wherever JUnit would place it among the others.
        boolean alone = tests.size() > 1 && watches.isEmpty();
        Map<String, Object> reply = attempt(changed, alone ? tests.subList(0, 1) : tests, millis);
        if (alone && reply.get("outcome").equals("passed")) {
            reply = attempt(changed, tests, millis);
        }
        reply.put("visits", Values.take(watches));
        return reply;
    }

    private Map<String, Object> attempt(Map<String, byte[]> changed, List<String> tests, long millis)
            throws InterruptedException {
        var attempt = new Attempt(project, tests, clock, null);
        Map<String, Object> reply = run(attempt, changed, millis);
        Map<String, Object> earlier =
                attempt.unsettled().isEmpty() ? reply : attempt(changed, attempt.unsettled(), millis);
        return earlier.get("outcome").equals("passed") ? reply : earlier;
    }

    private Map<String, Object> replay(Map<String, byte[]> changed, List<String> tests, long millis, Json options)
            throws InterruptedException {
        var replay = new Replay(project, options, new Clock(waits));
        String owner = replay.owner();
        byte[] plain = changed.containsKey(owner) ? changed.get(owner) : project.built(owner);
        changed.put(owner, replay.recorder.addTo(plain));
        Map<String, Object> reply = null;
        Recorder.activate(replay.recorder);
        for (List<String> left = tests; !left.isEmpty() && (reply == null || !spent); ) {
            var attempt = new Attempt(project, left, clock, replay.recorder);
            Map<String, Object> own = run(attempt, changed, millis);
            replay.recorder.forgetTest();
            reply = reply == null ? own : reply;
            left = attempt.notBegun().size() < left.size() ? attempt.notBegun() : List.of();
        }
        Recorder.activate(null);
        restore();
        reply.put("replay", replay.run());
        spent |= replay.spent;
        return reply;
    }

    private Map<String, Object> run(Attempt attempt, Map<String, byte[]> changed, long millis)
            throws InterruptedException {
        restore();
        ClassLoader loader = project.loader(changed);
        Thread.currentThread().setContextClassLoader(loader);
        var thread = new Thread(() -> attempt.run(launcher, loader, classes), "main");
        clock.reset(millis);
        thread.start();
        do {
            thread.join(POLL_MILLIS);
        } while (thread.isAlive() && !clock.isUp(thread));
        if (thread.isAlive()) {
            attempt.stop(millis);
            Guard.stop(true);
            thread.interrupt();
            thread.join(Guard.UNWIND_MILLIS);
            spent |= thread.isAlive();
            Guard.stop(false);
        }
        Map<String, Object> reply = attempt.reply();
        // Any library may have been left half way through something.
        spent |= "OutOfMemoryError".equals(reply.get("kind"));
        return reply;
    }

    private void restore() {
        System.setProperties((Properties) properties.clone());
        Locale.setDefault(locale);
        TimeZone.setDefault(zone);
        System.setIn(InputStream.nullInputStream());
        System.setOut(new PrintStream(OutputStream.nullOutputStream()));
        System.setErr(new PrintStream(OutputStream.nullOutputStream()));
    }
}
