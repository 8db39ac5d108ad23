// Exchanges trials with a live test JVM. One that has ended is started again.

package redgreen.worker;

import java.io.BufferedReader;
import java.io.IOException;
import java.io.PrintStream;
import java.nio.charset.StandardCharsets;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Base64;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import redgreen.shared.Json;
import redgreen.trial.Trials;

final class TestJvm {
    private final Json description;
    private final Outputs outputs;
    private final Path jar;
    private final Fork fork;
    private Process process;
    private PrintStream requests;
    private BufferedReader replies;
    private String firstTest;

    TestJvm(Json description, Outputs outputs, Path jar, Fork fork) {
        this.description = description;
        this.outputs = outputs;
        this.jar = jar;
        this.fork = fork;
    }

    private void start() throws IOException {
        // The project's own options come later, and so win.
        var options = new ArrayList<>(List.of("-Xmx1g", "-XX:TieredStopAtLevel=1", "-javaagent:" + jar));
        options.addAll(fork.options());
        if (options.stream().noneMatch(option -> option.matches("-XX:\\+Use\\w+GC"))) {
            options.add("-XX:+UseSerialGC");
        }
        // Else an error that a library throws often would lose its message.
        options.add("-XX:-OmitStackTraceInFastThrow");
        process = fork.command(options, Trials.class).start();
        requests = new PrintStream(process.getOutputStream(), true, StandardCharsets.US_ASCII);
        replies = process.inputReader(StandardCharsets.ISO_8859_1);
        requests.println(Json.write(Json.object(
                "outputs", outputs.entries,
                "files", outputs.files,
                "platform", description.get("platform"),
                "properties", description.get("properties"))));
    }

    /** `replay` is null for an ordinary trial. */
    void send(Map<String, byte[]> classes, List<String> tests, long timeoutMillis, Json watch, Object replay)
            throws IOException {
        ensureStarted();
        firstTest = tests.get(0);
        requests.println(Json.write(Json.object(
                "classes", encode(classes),
                "tests", tests,
                "timeout_ms", timeoutMillis,
                "watch", watch,
                "replay", replay)));
    }

    void ensureStarted() throws IOException {
        if (process == null || !process.isAlive()) {
            start();
        }
    }

    static Map<String, String> encode(Map<String, byte[]> classes) {
        var encoded = new HashMap<String, String>();
        classes.forEach((name, bytes) -> encoded.put(name, Base64.getEncoder().encodeToString(bytes)));
        return encoded;
    }

    Json receive() throws IOException {
        for (String line = replies.readLine(); line != null; line = replies.readLine()) {
            if (line.startsWith(Trials.REPLY)) {
                Json reply = Json.parse(line.substring(Trials.REPLY.length()));
                if (reply.get("spent").isTrue()) {
                    end();
                }
                return reply;
            }
        }
        end();
        return new Json(
                Json.object("outcome", "failed", "test", firstTest, "kind", "Crash", "message", "the JVM ended"));
    }

    void end() {
        if (process != null) {
            process.descendants().forEach(ProcessHandle::destroyForcibly);
            process.destroyForcibly();
            process = null;
        }
    }
}
