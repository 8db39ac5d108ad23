// How the build tool has set up this test JVM, so that a worker or a repeat can start another just like it.

package redgreen.agent;

import java.io.File;
import java.io.IOException;
import java.lang.management.ManagementFactory;
import java.net.URL;
import java.net.URLClassLoader;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collection;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import redgreen.shared.Json;

final class Description {
    private final List<Path> classPath = new ArrayList<>();
    private final Map<String, String> properties = new TreeMap<>();
    private final Map<String, String> variables = new TreeMap<>(System.getenv());
    /** Null where every layer has the same path for temporary files. */
    private final String tmp = System.getenv("REDGREEN_TMP");

    /** Taken before the first test, which could change any of it. */
    Description() {
        for (String name : System.getProperties().stringPropertyNames()) {
            properties.put(name, System.getProperty(name));
        }
        // Only what the build has added is kept. The rest may hold secrets, and a worker is given it anyway.
        variables.keySet().removeAll(variables.getOrDefault("REDGREEN_GIVEN", "").lines().toList());
        variables.remove("REDGREEN_GIVEN");
        properties.keySet().removeIf(name -> name.startsWith("env."));
        // Surefire's own list is complete and in order, however it has started the JVM.
        String path = properties.getOrDefault("surefire.test.class.path", properties.get("java.class.path"));
        add(path);
        add(properties.getOrDefault("jdk.module.path", ""));
        if (Thread.currentThread().getContextClassLoader() instanceof URLClassLoader isolated) {
            for (URL url : isolated.getURLs()) {
                add(String.valueOf(LoadedClasses.pathOf(url)));
            }
        }
    }

    private void add(String path) {
        for (String entry : path.split(File.pathSeparator)) {
            if (!entry.isEmpty() && Files.exists(Path.of(entry))) {
                classPath.add(Path.of(entry).toAbsolutePath().normalize());
            }
        }
    }

    List<Path> classPath() {
        return classPath;
    }

    void write(Path folder, Path root, boolean platform, Collection<Path> junit) throws IOException {
        List<String> options = ManagementFactory.getRuntimeMXBean().getInputArguments();
        for (String option : options) {
            if (option.startsWith("--patch-module=")) {
                add(option.split("=", 3)[2]);
            }
        }
        var entries = new LinkedHashSet<>(classPath);
        entries.addAll(junit);
        var description = Json.object(
                "root", root.toString(),
                "tmp", tmp,
                "folder", properties.get("user.dir"),
                "java_home", properties.get("java.home"),
                "options", options,
                "class_path", entries.stream().map(Path::toString).toList(),
                "properties", properties,
                "variables", variables,
                "assertions", properties.containsKey("surefire.test.class.path"),
                "platform", platform);
        // Forks of one module replace each other's description.
        String name = Integer.toHexString(classPath.stream().filter(Files::isDirectory).toList().hashCode());
        Files.writeString(Files.createDirectories(folder).resolve(name + ".jvm"), Json.write(description));
    }
}
