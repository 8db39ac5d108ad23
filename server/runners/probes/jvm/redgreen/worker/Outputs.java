// The classes that the build has put on one class path, by the source file they came from.

package redgreen.worker;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.FileSystems;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import redgreen.bytecode.ClassFile;
import redgreen.shared.Sources;

final class Outputs {
    /** The entries of the class path that hold the project's own classes. */
    final List<String> entries = new ArrayList<>();
    /** The source file of each class. */
    final Map<String, String> files = new HashMap<>();
    final Map<String, List<ClassFile>> classes = new HashMap<>();

    Outputs(Path root, List<String> classPath, Sources sources) {
        for (String entry : classPath) {
            Path location = Path.of(entry);
            int known = files.size();
            try {
                if (location.startsWith(root) && Files.isDirectory(location)) {
                    read(location, location, sources);
                } else if (location.startsWith(root) && entry.endsWith(".jar") && Files.exists(location)) {
                    try (var archive = FileSystems.newFileSystem(location)) {
                        read(archive.getPath("/"), location, sources);
                    }
                }
            } catch (IOException error) {
                throw new UncheckedIOException(error);
            }
            if (files.size() > known) {
                entries.add(entry);
            }
        }
    }

    private void read(Path folder, Path location, Sources sources) throws IOException {
        try (var walk = Files.walk(folder)) {
            for (Path path : walk.filter(path -> path.toString().endsWith(".class")).toList()) {
                ClassFile type = parse(path);
                // Test data may hold class files too, which do not lie where their name says.
                if (type == null || type.sourceFile() == null
                        || !path.endsWith(type.name().replace('.', '/') + ".class")) {
                    continue;
                }
                String file = sources.find(type.name(), type.sourceFile(), location);
                if (file != null && files.putIfAbsent(type.name(), file) == null) {
                    classes.computeIfAbsent(file, key -> new ArrayList<>()).add(type);
                }
            }
        }
    }

    private static ClassFile parse(Path path) {
        try {
            return new ClassFile(Files.readAllBytes(path));
        } catch (IOException | RuntimeException malformed) {
            return null;
        }
    }

    boolean has(String file) {
        return classes.containsKey(file);
    }
}
