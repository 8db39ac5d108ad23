// The warm worker: compiles each candidate in memory, and has it tried in a live test JVM.
//
// Each module gets a test JVM of its own, as its class path, options and working folder are its own. A candidate
// that ends such a JVM therefore does not cost the warm compiler.

package redgreen.worker;

import java.io.BufferedReader;
import java.io.FileOutputStream;
import java.io.FileReader;
import java.io.IOException;
import java.io.PrintStream;
import java.nio.charset.StandardCharsets;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import redgreen.shared.Ids;
import redgreen.shared.Json;

public final class Worker {
    private static final long WARM_UP_MILLIS = 500;

    private final TestModules modules;
    /** Whether the engine has ever found a new class loader not to be enough. */
    private boolean distrusted;

    private Worker(Path channel, Path jar) throws IOException {
        modules = new TestModules(channel, jar);
    }

    public static void main(String[] args) throws IOException {
        Path channel = Path.of(System.getenv("REDGREEN_CHANNEL"));
        var worker = new Worker(channel, Path.of(args[0]));
        worker.warmUp(Json.read(channel.resolve("request.json")).get("tests").texts());
        try (var requests =
                new BufferedReader(new FileReader(channel.resolve("requests").toFile(), StandardCharsets.UTF_8));
                var replies = new PrintStream(new FileOutputStream(channel.resolve("replies").toFile()), true)) {
            replies.println(Json.write(Json.object("type", "ready")));
            for (String line = requests.readLine(); line != null; line = requests.readLine()) {
                replies.println(Json.write(worker.answer(Json.parse(line))));
            }
        }
    }

    /** The test JVM starts while the compiler does. */
    private void warmUp(List<String> tests) throws IOException {
        TestModule module = tests.isEmpty() ? null : modules.of(tests.get(0));
        if (module != null) {
            module.jvm().send(Map.of(), tests.subList(0, 1), WARM_UP_MILLIS, new Json(List.of()));
            module.compiler().warmUp(Ids.file(tests.get(0)));
            module.jvm().receive();
        }
    }

    private Object answer(Json request) throws IOException {
        var texts = new HashMap<String, String>();
        for (Json change : request.get("changes").items()) {
            String file = change.get("file").text();
            if (!file.endsWith(".java") || !modules.anyHas(file)) {
                return outcome("unsupported", "only the Java sources that were built can be swapped");
            }
            texts.put(file, spliced(modules.sources.text(file), change));
        }
        // A new class loader initialises every class again, so `reload` alone needs no new JVM.
        String level = request.get("level").text();
        distrusted |= level.equals("fresh");
        List<String> tests = request.get("tests").texts();
        var compiled = new HashMap<TestModule, Map<String, byte[]>>();
        var visits = new ArrayList<Json>();
        Json reply = new Json(outcome("passed", null));
        for (int from = 0, to = 0; from < tests.size() && reply.get("outcome").text().equals("passed"); from = to) {
            TestModule module = modules.of(tests.get(from));
            if (module == null) {
                return outcome("unsupported", "no test JVM of the build has " + tests.get(from));
            }
            while (to < tests.size() && modules.of(tests.get(to)) == module) {
                to++;
            }
            try {
                if (!compiled.containsKey(module)) {
                    compiled.put(module, module.compiler().compile(texts, request.get("watch").items()));
                }
            } catch (Compiler.Refusal refusal) {
                return outcome(refusal.outcome, refusal.getMessage());
            }
            if (distrusted && !level.equals("swap")) {
                module.jvm().end();
            }
            long millis = request.get("timeout_ms").number();
            module.jvm().send(compiled.get(module), tests.subList(from, to), millis, request.get("watch"));
            reply = module.jvm().receive();
            visits.addAll(reply.get("visits").items());
        }
        var answer = outcome(reply.get("outcome").text(), reply.get("message").value());
        answer.putAll(Json.object("test", reply.get("test"), "kind", reply.get("kind"), "visits", visits));
        answer.putAll(Json.object("error", request.get("detail").isTrue() ? reply.get("error").value() : null));
        return answer;
    }

    private static Map<String, Object> outcome(String outcome, Object message) {
        return Json.object("type", "trial", "outcome", outcome, "message", message);
    }

    private static String spliced(String text, Json change) {
        int from = lineStart(text, change.get("first").number());
        int to = lineStart(text, change.get("last").number() + 1);
        return text.substring(0, from) + change.get("text").text() + text.substring(to);
    }

    private static int lineStart(String text, long line) {
        int at = 0;
        for (long current = 1; current < line && at < text.length(); at++) {
            char c = text.charAt(at);
            current += c == '\n' || (c == '\r' && !text.startsWith("\n", at + 1)) ? 1 : 0;
        }
        return at;
    }
}
