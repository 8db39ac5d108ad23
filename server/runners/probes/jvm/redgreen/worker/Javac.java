// The JDK's compiler, from texts to bytes. What it has read of the class path is kept from one call to the next.

package redgreen.worker;

import com.sun.source.tree.CompilationUnitTree;
import com.sun.source.util.JavacTask;
import com.sun.source.util.SourcePositions;
import com.sun.source.util.Trees;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.io.UncheckedIOException;
import java.io.Writer;
import java.net.URI;
import java.net.URISyntaxException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import javax.tools.Diagnostic;
import javax.tools.FileObject;
import javax.tools.ForwardingJavaFileManager;
import javax.tools.JavaCompiler;
import javax.tools.JavaFileObject;
import javax.tools.SimpleJavaFileObject;
import javax.tools.StandardJavaFileManager;
import javax.tools.StandardLocation;
import javax.tools.ToolProvider;

final class Javac {
    record Problem(String file, long offset, String text) {}

    /** The classes are by source file, then by name. */
    record Result(Map<String, Map<String, byte[]>> classes, List<Problem> problems) {}

    record Parsed(CompilationUnitTree unit, SourcePositions positions) {}

    static final String NO_PROCESSORS = "-proc:none";

    private static final JavaCompiler COMPILER = ToolProvider.getSystemJavaCompiler();

    private final Memory files;
    private final Pool pool = new Pool();
    private Result result;

    Javac(Collection<String> classPath) {
        var standard = COMPILER.getStandardFileManager(null, Locale.ROOT, StandardCharsets.UTF_8);
        try {
            standard.setLocationFromPaths(StandardLocation.CLASS_PATH, classPath.stream().map(Path::of).toList());
            standard.setLocationFromPaths(StandardLocation.SOURCE_PATH, List.of());
        } catch (IOException error) {
            throw new UncheckedIOException(error);
        }
        files = new Memory(standard);
    }

    /** The texts are by file. */
    Result compile(Map<String, String> texts, List<String> options) {
        result = new Result(new HashMap<>(), new ArrayList<>());
        if (options.contains(NO_PROCESSORS)) {
            try {
                pool.compile(files, this::report, options, units(texts));
                return result;
            } catch (ReflectiveOperationException | RuntimeException internalsDiffer) {
                result = new Result(new HashMap<>(), new ArrayList<>());
            }
        }
        try {
            if (!task(texts, options).call() && result.problems.isEmpty()) {
                result.problems.add(new Problem("", -1, "the compiler failed"));
            }
        } catch (RuntimeException refused) {
            result.problems.add(new Problem("", -1, refused.toString()));
        }
        return result;
    }

    Parsed parse(String file, String text) {
        result = new Result(new HashMap<>(), new ArrayList<>());
        try {
            JavacTask task = task(Map.of(file, text), List.of(NO_PROCESSORS));
            return new Parsed(task.parse().iterator().next(), Trees.instance(task).getSourcePositions());
        } catch (IOException error) {
            throw new UncheckedIOException(error);
        }
    }

    private static List<JavaFileObject> units(Map<String, String> texts) {
        var units = new ArrayList<JavaFileObject>();
        texts.forEach((file, text) -> units.add(new Text(file, text)));
        return units;
    }

    private JavacTask task(Map<String, String> texts, List<String> options) {
        return (JavacTask) COMPILER.getTask(Writer.nullWriter(), files, this::report, options, null, units(texts));
    }

    private void report(Diagnostic<? extends JavaFileObject> diagnostic) {
        if (diagnostic.getKind() == Diagnostic.Kind.ERROR) {
            String file = fileOf(diagnostic.getSource());
            String text = file + ":" + diagnostic.getLineNumber() + ": " + diagnostic.getMessage(Locale.ROOT);
            result.problems.add(new Problem(file, diagnostic.getPosition(), text));
        }
    }

    private static String fileOf(FileObject source) {
        return source == null || source.toUri().getPath() == null ? "" : source.toUri().getPath().substring(1);
    }

    private static URI uri(String path) {
        try {
            return new URI("memory", null, "/" + path, null);
        } catch (URISyntaxException impossible) {
            throw new IllegalArgumentException(impossible);
        }
    }

    private static final class Text extends SimpleJavaFileObject {
        private final String text;

        Text(String file, String text) {
            super(uri(file), Kind.SOURCE);
            this.text = text;
        }

        @Override
        public CharSequence getCharContent(boolean ignoreEncodingErrors) {
            return text;
        }
    }

    /** Nothing on the class path changes while a worker lives, so each package is listed once. */
    private final class Memory extends ForwardingJavaFileManager<StandardJavaFileManager> {
        private final Map<List<Object>, Iterable<JavaFileObject>> listings = new HashMap<>();

        Memory(StandardJavaFileManager standard) {
            super(standard);
        }

        @Override
        public Iterable<JavaFileObject> list(Location location, String pack, Set<JavaFileObject.Kind> kinds,
                boolean deep)
                throws IOException {
            List<Object> key = List.of(location, pack, Set.copyOf(kinds), deep);
            if (!listings.containsKey(key)) {
                listings.put(key, super.list(location, pack, kinds, deep));
            }
            return listings.get(key);
        }

        @Override
        public JavaFileObject getJavaFileForOutput(
                Location location, String name, JavaFileObject.Kind kind, FileObject source) {
            return new SimpleJavaFileObject(uri(name), kind) {
                @Override
                public OutputStream openOutputStream() {
                    return new ByteArrayOutputStream() {
                        @Override
                        public void close() {
                            result.classes.computeIfAbsent(fileOf(source), key -> new HashMap<>())
                                    .put(name, toByteArray());
                        }
                    };
                }
            };
        }
    }
}
