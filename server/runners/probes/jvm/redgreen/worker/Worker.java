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
import java.util.LinkedHashMap;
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
            module.jvm().send(Map.of(), tests.subList(0, 1), WARM_UP_MILLIS, new Json(List.of()), null);
            module.compiler().warmUp(Ids.file(tests.get(0)));
            module.jvm().receive();
        }
    }

    private Object answer(Json request) throws IOException {
        distrusted |= request.get("level").text().equals("fresh");
        if (request.get("replay").isNull()) {
            return trial(request);
        }
        var replays = new Replays(modules, request.get("replay"));
        Map<String, Object> answer = replay(request, replays);
        answer.put("replay", replays.reply());
        return answer;
    }

    /** Runs all the tests, whatever becomes of each. */
    private Map<String, Object> replay(Json request, Replays replays) throws IOException {
        Map<String, String> texts = modules.textsOf(request.get("changes"));
        var byModule = new LinkedHashMap<TestModule, List<String>>();
        for (String test : request.get("tests").texts()) {
            byModule.computeIfAbsent(modules.of(test), module -> new ArrayList<>()).add(test);
        }
        if (texts == null || byModule.containsKey(null)) {
            return outcome("unsupported", "the build has not made all the files and tests");
        }
        Json first = new Json(outcome("passed", null));
        int modulesLeft = byModule.size();
        for (var entry : byModule.entrySet()) {
            TestModule module = entry.getKey();
            Map<String, byte[]> classes;
            try {
                classes = module.compiler().compile(texts, List.of());
            } catch (Compiler.Refusal refusal) {
                return outcome(refusal.outcome, refusal.getMessage());
            }
            startAfreshIfDue(module, request);
            // It starts while the versions compile.
            module.jvm().ensureStarted();
            Object options = replays.prepare(module, modulesLeft--);
            long millis = request.get("timeout_ms").number();
            module.jvm().send(classes, entry.getValue(), millis, new Json(List.of()), options);
            Json reply = module.jvm().receive();
            replays.add(reply.get("replay"));
            first = first.get("outcome").text().equals("passed") ? reply : first;
        }
        return verdict(first);
    }

    /** A new class loader initialises every class again, so `reload` alone needs no new JVM. */
    private void startAfreshIfDue(TestModule module, Json request) {
        if (distrusted && !request.get("level").text().equals("swap")) {
            module.jvm().end();
        }
    }

    private static Map<String, Object> verdict(Json reply) {
        var answer = outcome(reply.get("outcome").text(), reply.get("message").value());
        answer.putAll(Json.object("test", reply.get("test"), "kind", reply.get("kind")));
        return answer;
    }

    private Map<String, Object> trial(Json request) throws IOException {
        Map<String, String> texts = modules.textsOf(request.get("changes"));
        if (texts == null) {
            return outcome("unsupported", "only the Java sources that were built can be swapped");
        }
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
            startAfreshIfDue(module, request);
            long millis = request.get("timeout_ms").number();
            module.jvm().send(compiled.get(module), tests.subList(from, to), millis, request.get("watch"), null);
            reply = module.jvm().receive();
            visits.addAll(reply.get("visits").items());
        }
        var answer = verdict(reply);
        answer.put("visits", visits);
        answer.putAll(Json.object("error", request.get("detail").isTrue() ? reply.get("error").value() : null));
        return answer;
    }

    private static Map<String, Object> outcome(String outcome, Object message) {
        return Json.object("type", "trial", "outcome", outcome, "message", message);
    }
}
