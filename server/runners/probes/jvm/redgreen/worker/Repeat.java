// Stands in for the build tool on a tree that it has built: runs each module's share of the tests in a new JVM.
//
// Those JVMs report as the build's own do. Where one cannot be like the build's, nothing is run or reported.

package redgreen.worker;

import java.io.IOException;
import java.lang.ProcessBuilder.Redirect;
import java.nio.charset.StandardCharsets;
import java.nio.file.Path;
import java.util.LinkedHashMap;
import java.util.Set;
import java.util.TreeSet;
import redgreen.junit.Once;
import redgreen.shared.Ids;
import redgreen.shared.Json;

public final class Repeat {
    private Repeat() {}

    public static void main(String[] args) throws IOException, InterruptedException {
        Path channel = Path.of(System.getenv("REDGREEN_CHANNEL"));
        var modules = new TestModules(channel, Path.of(args[0]));
        var classes = new LinkedHashMap<TestModule, Set<String>>();
        for (String test : Json.read(channel.resolve("request.json")).get("tests").texts()) {
            TestModule module = modules.of(test);
            if (module == null || module.fork.usesModules()) {
                return;
            }
            var names = module.outputs().classes.get(Ids.file(test)).stream().map(type -> type.name()).toList();
            String owner = Ids.owner(test, names);
            if (owner != null) {
                classes.computeIfAbsent(module, key -> new TreeSet<>()).add(owner);
            }
        }
        for (var entry : classes.entrySet()) {
            TestModule module = entry.getKey();
            var options = module.fork.options();
            options.add("-javaagent:" + args[0] + "=" + channel);
            Process jvm = module.fork.command(options, Once.class).redirectOutput(Redirect.INHERIT).start();
            try (var input = jvm.getOutputStream()) {
                String setup = Json.write(Json.object("classes", entry.getValue(), "description", module.description));
                input.write(setup.getBytes(StandardCharsets.US_ASCII));
            }
            jvm.waitFor();
        }
    }
}
