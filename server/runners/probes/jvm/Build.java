// Compiles the probe with the project's own JDK: `java Build.java SOURCES JAR`.
// The jar appears whole or not at all.

import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.net.URI;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.jar.Attributes;
import java.util.jar.JarEntry;
import java.util.jar.JarOutputStream;
import java.util.jar.Manifest;
import javax.tools.FileObject;
import javax.tools.ForwardingJavaFileManager;
import javax.tools.JavaFileObject;
import javax.tools.SimpleJavaFileObject;
import javax.tools.ToolProvider;

final class Build {
    private Build() {}

    public static void main(String[] args) throws IOException {
        Path jar = Path.of(args[1]);
        Map<String, ByteArrayOutputStream> classes = compile(Path.of(args[0], "redgreen"));
        var manifest = new Manifest();
        Attributes main = manifest.getMainAttributes();
        main.putValue("Manifest-Version", "1.0");
        main.putValue("Premain-Class", "redgreen.agent.Agent");
        // Rewritten classes call the probe whatever their class loader is.
        main.putValue("Boot-Class-Path", jar.getFileName().toString());
        Path partial = Files.createTempFile(Files.createDirectories(jar.getParent()), "probe", ".partial");
        try (var out = new JarOutputStream(Files.newOutputStream(partial), manifest)) {
            for (var entry : classes.entrySet()) {
                out.putNextEntry(new JarEntry(entry.getKey().replace('.', '/') + ".class"));
                entry.getValue().writeTo(out);
            }
        }
        Files.move(partial, jar, StandardCopyOption.ATOMIC_MOVE);
    }

    private static Map<String, ByteArrayOutputStream> compile(Path folder) throws IOException {
        var compiler = ToolProvider.getSystemJavaCompiler();
        var classes = new TreeMap<String, ByteArrayOutputStream>();
        try (var files = compiler.getStandardFileManager(null, null, StandardCharsets.UTF_8);
                var walk = Files.walk(folder)) {
            var sources = files.getJavaFileObjectsFromPaths(walk.filter(Files::isRegularFile).toList());
            var inMemory = new ForwardingJavaFileManager<>(files) {
                @Override
                public JavaFileObject getJavaFileForOutput(
                        Location location, String name, JavaFileObject.Kind kind, FileObject sibling) {
                    return new SimpleJavaFileObject(URI.create("memory:/" + name), kind) {
                        @Override
                        public OutputStream openOutputStream() {
                            return classes.computeIfAbsent(name, key -> new ByteArrayOutputStream());
                        }
                    };
                }
            };
            // Joining strings the old way spares every test JVM a slow bootstrap.
            var options = List.of("-source", "17", "-target", "17", "-nowarn", "-proc:none", "-XDstringConcat=inline");
            if (!compiler.getTask(null, inMemory, null, options, null, sources).call()) {
                System.exit(1);
            }
        }
        return classes;
    }
}
