// The main class of a repeat's test JVM. Its classes and the build's description come on standard input.
//
// The agent leaves out the tests that were not asked for, as it does under the build tool.

package redgreen.junit;

import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Set;
import redgreen.shared.Json;

public final class Once {
    private Once() {}

    public static void main(String[] args) throws IOException, ReflectiveOperationException {
        Json setup = Json.parse(new String(System.in.readAllBytes(), StandardCharsets.US_ASCII));
        Map<String, String> properties = setup.get("description").get("properties").textMap();
        properties.forEach((name, value) -> {
            if (!name.equals("user.home")) {
                System.setProperty(name, value);
            }
        });
        var classes = new LinkedHashMap<Class<?>, Set<String>>();
        for (String name : setup.get("classes").texts()) {
            classes.put(ClassLoader.getSystemClassLoader().loadClass(name), Set.of(""));
        }
        try {
            new Launcher(setup.get("description").get("platform").isTrue()).run(classes);
        } finally {
            // A test may have left a thread running.
            System.exit(0);
        }
    }
}
