// The project's classes as they were built, and a class loader over them for each trial.
//
// Invariant: every class of the project is defined anew in each loader, so none of its static state outlives a trial.
// Libraries come from the system loader and stay warm.

package redgreen.trial;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.URL;
import java.net.URLClassLoader;
import java.nio.file.Path;
import java.security.CodeSigner;
import java.security.CodeSource;
import java.security.ProtectionDomain;
import java.util.ArrayList;
import java.util.Base64;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Function;
import redgreen.bytecode.ClassFile;
import redgreen.shared.Json;
import redgreen.values.ProjectLoader;

final class Project {
    private record Built(byte[] plain, byte[] guarded, ProtectionDomain domain, Set<String> overloads) {}

    private final List<URLClassLoader> outputs = new ArrayList<>();
    private final Map<String, Optional<Built>> built = new ConcurrentHashMap<>();
    /** The source file of each class. */
    final Map<String, String> files;

    Project(Json setup) throws IOException {
        files = setup.get("files").textMap();
        for (String output : setup.get("outputs").texts()) {
            outputs.add(new URLClassLoader(new URL[] {Path.of(output).toUri().toURL()}, null));
        }
    }

    private Optional<Built> find(String name) {
        return built.computeIfAbsent(name, key -> {
            for (URLClassLoader output : outputs) {
                URL url = output.findResource(name.replace('.', '/') + ".class");
                if (url != null) {
                    try (var stream = url.openStream()) {
                        byte[] bytes = stream.readAllBytes();
                        var domain =
                                new ProtectionDomain(new CodeSource(output.getURLs()[0], (CodeSigner[]) null), null);
                        Set<String> overloads = new ClassFile(bytes).overloads();
                        return Optional.of(new Built(bytes, Guard.addTo(bytes), domain, overloads));
                    } catch (IOException error) {
                        throw new UncheckedIOException(error);
                    }
                }
            }
            return Optional.empty();
        });
    }

    Set<String> overloads(String className) {
        return find(className).map(Built::overloads).orElse(Set.of());
    }

    /** The changed classes stand in for those that were built. */
    ClassLoader loader(Map<String, byte[]> changed) {
        return new Loader(
                changed.keySet(),
                name -> changed.containsKey(name) ? Guard.addTo(changed.get(name)) : find(name).orElseThrow().guarded);
    }

    /** `definitions` gives the bytes of each class that was built or is among the `changed`. */
    ClassLoader loader(Set<String> changed, Function<String, byte[]> definitions) {
        return new Loader(changed, definitions);
    }

    /** A class as the build has left it. */
    byte[] built(String name) {
        return find(name).orElseThrow().plain;
    }

    /** Classes by name, as the worker sends them. */
    static Map<String, byte[]> decode(Json encoded) {
        var classes = new HashMap<String, byte[]>();
        encoded.textMap().forEach((name, bytes) -> classes.put(name, Base64.getDecoder().decode(bytes)));
        return classes;
    }

    private final class Loader extends ClassLoader implements ProjectLoader {
        static {
            registerAsParallelCapable();
        }

        private final Set<String> changed;
        private final Function<String, byte[]> definitions;

        Loader(Set<String> changed, Function<String, byte[]> definitions) {
            super(getSystemClassLoader());
            this.changed = changed;
            this.definitions = definitions;
        }

        @Override
        protected Class<?> loadClass(String name, boolean resolve) throws ClassNotFoundException {
            Optional<Built> original = name.startsWith("java.") ? Optional.empty() : find(name);
            if (original.isEmpty() && !changed.contains(name)) {
                return getParent().loadClass(name);
            }
            synchronized (getClassLoadingLock(name)) {
                Class<?> known = findLoadedClass(name);
                if (known != null) {
                    return known;
                }
                byte[] bytes = definitions.apply(name);
                return defineClass(name, bytes, 0, bytes.length, original.map(Built::domain).orElse(null));
            }
        }
    }
}
