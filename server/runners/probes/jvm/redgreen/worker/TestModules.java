// The test JVMs that a build has described.

package redgreen.worker;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import redgreen.shared.Ids;
import redgreen.shared.Json;
import redgreen.shared.Sources;

final class TestModules {
    final Sources sources;
    private final List<TestModule> modules = new ArrayList<>();

    TestModules(Path channel, Path jar) throws IOException {
        Json settings = Json.read(channel.resolve("jvm.json"));
        Path root = Path.of(settings.get("root").text());
        sources = new Sources(root, settings.get("sources").texts());
        var descriptions = new ArrayList<Json>();
        var libraries = new LinkedHashSet<String>();
        try (var listing = Files.list(channel.resolve("built"))) {
            for (Path file : listing.sorted().toList()) {
                if (file.toString().endsWith(".jvm")) {
                    String description = moved(Files.readString(file), "root", root.toString());
                    descriptions.add(Json.parse(moved(description, "tmp", System.getenv("TMPDIR"))));
                    libraries.addAll(descriptions.get(descriptions.size() - 1).get("class_path").texts());
                } else if (file.toString().endsWith(".libraries")) {
                    libraries.addAll(Files.readAllLines(file));
                }
            }
        }
        descriptions.forEach(description -> modules.add(new TestModule(description, sources, libraries, jar, channel)));
    }

    /** The build may have run in another layer, where this folder had another path. */
    private static String moved(String description, String key, String folder) {
        Json old = Json.parse(description).get(key);
        if (old.isNull()) {
            return description;
        }
        String from = Json.write(old);
        String to = Json.write(folder);
        return description.replace(from.substring(1, from.length() - 1), to.substring(1, to.length() - 1));
    }

    /** By file, the texts that the changes lead to. Null if one is no Java source that was built. */
    Map<String, String> textsOf(Json changes) {
        var texts = new HashMap<String, String>();
        for (Json change : changes.items()) {
            String file = change.get("file").text();
            if (!file.endsWith(".java") || modules.stream().noneMatch(module -> module.outputs().has(file))) {
                return null;
            }
            texts.put(file, spliced(sources.text(file), change));
        }
        return texts;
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

    /** Null if there is none. Other modules may use a module's tests as a library, so its own folder decides. */
    TestModule of(String test) {
        String file = Ids.file(test);
        var holders = modules.stream().filter(module -> module.holds(file)).toList();
        for (TestModule module : holders.isEmpty() ? modules : holders) {
            if (module.outputs().has(file)) {
                return module;
            }
        }
        return null;
    }
}
