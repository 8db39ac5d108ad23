// One test JVM of the build, with what a worker needs to stand in for it. Each part is made when it is first needed.

package redgreen.worker;

import java.nio.file.Path;
import java.util.LinkedHashSet;
import java.util.Set;
import redgreen.shared.Json;
import redgreen.shared.Sources;

final class TestModule {
    final Json description;
    final Fork fork;
    private final Sources sources;
    private final Set<String> libraries;
    private final Path jar;
    private final Path root;
    private Outputs outputs;
    private Compiler compiler;
    private TestJvm jvm;

    /** `libraries` holds what any module compiles against. */
    TestModule(Json description, Sources sources, Set<String> libraries, Path jar, Path channel) {
        this.description = description;
        this.sources = sources;
        this.libraries = libraries;
        this.jar = jar;
        fork = new Fork(description, channel);
        root = Path.of(description.get("root").text());
    }

    /** Whether the file lies in this module's own sources. */
    boolean holds(String file) {
        return root.resolve(file).startsWith(Path.of(description.get("folder").text(), "src"));
    }

    Outputs outputs() {
        if (outputs == null) {
            outputs = new Outputs(root, description.get("class_path").texts(), sources);
        }
        return outputs;
    }

    Compiler compiler() {
        if (compiler == null) {
            var classPath = new LinkedHashSet<>(description.get("class_path").texts());
            classPath.addAll(libraries);
            classPath.add(jar.toString());
            compiler = new Compiler(new Javac(classPath), outputs(), sources);
        }
        return compiler;
    }

    TestJvm jvm() {
        if (jvm == null) {
            jvm = new TestJvm(description, outputs(), jar, fork);
        }
        return jvm;
    }
}
