// The classes that a cold run loads: which are the tree's own, and which are other copies of them.
//
// This runs while a class is being defined, so it loads none of the project's and leaves the rest for later.

package redgreen.agent;

import java.io.IOException;
import java.net.URISyntaxException;
import java.net.URL;
import java.net.URLClassLoader;
import java.nio.file.Path;
import java.security.ProtectionDomain;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Queue;
import java.util.Set;
import java.util.TreeSet;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.regex.Pattern;
import redgreen.bytecode.ClassFile;
import redgreen.shared.Ids;
import redgreen.shared.Json;
import redgreen.shared.Sources;

final class LoadedClasses {
    private record Own(String file, ClassFile type) {}

    private final Path root;
    private final Sources sources;
    private final boolean coverage;
    private final Map<String, Own> own = new ConcurrentHashMap<>();
    private final Map<String, Own> byId = new ConcurrentHashMap<>();
    private final Queue<Own> unreported = new ConcurrentLinkedQueue<>();
    private final Queue<String> foreign = new ConcurrentLinkedQueue<>();
    private final Set<Path> junit = ConcurrentHashMap.newKeySet();
    private final Set<String> searchedForConstants = new HashSet<>();
    private URLClassLoader classFiles;

    LoadedClasses(Path root, Sources sources, boolean coverage) {
        this.root = root;
        this.sources = sources;
        this.coverage = coverage;
    }

    /** The class with its line probes, or null to leave it as it is. The name has slashes. */
    byte[] load(String name, ProtectionDomain domain, byte[] bytes) {
        Path location =
                domain == null || domain.getCodeSource() == null ? null : pathOf(domain.getCodeSource().getLocation());
        if (location == null) {
            return null;
        }
        if (name.startsWith("org/junit/") || name.startsWith("org/opentest4j/")) {
            junit.add(location);
        }
        if (!location.startsWith(root) && !sources.hasName(name.substring(name.lastIndexOf('/') + 1) + ".java")) {
            return null;
        }
        var type = new ClassFile(bytes);
        String file = type.sourceFile() == null ? null : sources.find(type.name(), type.sourceFile(), location);
        if (file == null) {
            return null;
        }
        if (!location.startsWith(root)) {
            foreign.add(location + "!/" + file);
            return null;
        }
        var loaded = new Own(file, type);
        own.put(type.name(), loaded);
        byId.put(Ids.ofClass(file, type.name()), loaded);
        unreported.add(loaded);
        return coverage ? Lines.measure(type, file) : null;
    }

    static Path pathOf(URL url) {
        try {
            return url != null && url.getProtocol().equals("file") ? Path.of(url.toURI()).normalize() : null;
        } catch (URISyntaxException | IllegalArgumentException notEscaped) {
            return Path.of(url.getPath()).normalize();
        }
    }

    String fileOf(String className) {
        Own known = own.get(className);
        return known == null ? null : known.file;
    }

    Set<String> overloads(String className) {
        Own known = own.get(className);
        return known == null ? Set.of() : known.type.overloads();
    }

    /** Where JUnit came from. Build tools add parts of it that are not on the project's class path. */
    Collection<Path> junitLocations() {
        return junit;
    }

    /** The line that declares a test; null if it is inherited. */
    Integer lineOf(String id) {
        int split = id.lastIndexOf("::");
        Own known = split < 0 ? null : byId.get(id.substring(0, split));
        String name = id.substring(split + 1).replaceFirst("^:", "").replaceFirst("(?s)[\\[(].*", "");
        for (ClassFile.Member method : known == null ? List.<ClassFile.Member>of() : known.type.methods()) {
            var lines = method.name().equals(name) ? known.type.lines(method).values() : List.<Integer>of();
            if (!lines.isEmpty() && method.attribute("RuntimeVisibleAnnotations") != null) {
                // The class file knows only the first statement.
                int first = lines.iterator().next();
                List<String> before = sources.text(known.file).lines().limit(first).toList();
                for (int line = before.size(); line > 0; line--) {
                    if (before.get(line - 1).contains(" " + name + "(")) {
                        return line;
                    }
                }
                return first;
            }
        }
        return null;
    }

    /** The `loaded` message for what is new since the last call, or null. */
    synchronized Map<String, Object> news(List<Path> classPath) {
        var files = new TreeSet<String>();
        for (Own next = unreported.poll(); next != null; next = unreported.poll()) {
            files.add(next.file);
            useConstants(next.type.referencedClasses(), classPath, files);
        }
        var others = new ArrayList<String>();
        for (String next = foreign.poll(); next != null; next = foreign.poll()) {
            others.add(next);
        }
        return files.isEmpty() && others.isEmpty() ? null
                : Json.object("type", "loaded", "files", files, "foreign", others);
    }

    /** The compiler copies constants into the classes that use them, so their own class may never be loaded. */
    private void useConstants(List<String> classNames, List<Path> classPath, Set<String> files) {
        for (String className : classNames) {
            if (className.startsWith("java.") || className.startsWith("[") || !searchedForConstants.add(className)) {
                continue;
            }
            Own known = own.containsKey(className) ? own.get(className) : read(className, classPath);
            for (ClassFile.Member field : known == null ? List.<ClassFile.Member>of() : known.type.fields()) {
                if (known.type.constant(field) != null) {
                    files.add(known.file);
                    if (coverage) {
                        coverConstant(known.file, field.name());
                    }
                    useConstants(known.type.referencedClasses(), classPath, files);
                }
            }
        }
    }

    private void coverConstant(String file, String name) {
        String text = sources.text(file);
        var declaration = Pattern.compile("\\b" + Pattern.quote(name) + "\\s*=[^=]").matcher(text);
        if (declaration.find()) {
            Lines.constant(file, (int) text.substring(0, declaration.start() + 1).lines().count());
        }
    }

    private Own read(String className, List<Path> classPath) {
        try {
            if (classFiles == null) {
                var urls = new ArrayList<URL>();
                for (Path entry : classPath) {
                    if (entry.startsWith(root)) {
                        urls.add(entry.toUri().toURL());
                    }
                }
                classFiles = new URLClassLoader(urls.toArray(new URL[0]), null);
            }
            URL url = classFiles.findResource(className.replace('.', '/') + ".class");
            if (url == null) {
                return null;
            }
            try (var stream = url.openStream()) {
                var type = new ClassFile(stream.readAllBytes());
                Path location = Path.of(url.getPath().replaceFirst("^file:", ""));
                String file = type.sourceFile() == null ? null : sources.find(className, type.sourceFile(), location);
                return file == null ? null : new Own(file, type);
            }
        } catch (IOException unreadable) {
            return null;
        }
    }
}
