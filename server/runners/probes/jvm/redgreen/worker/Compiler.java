// Turns a candidate's texts into the classes that a build would change.
//
// Invariant: a file is swapped only if compiling it unchanged gives the members that the build gave it. Else the
// build does something that the worker does not, and only a cold run can tell.

package redgreen.worker;

import java.lang.reflect.Modifier;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import redgreen.bytecode.ClassFile;
import redgreen.shared.Json;
import redgreen.shared.Sources;

final class Compiler {
    /** The trial has its outcome without a test. */
    static final class Refusal extends Exception {
        private static final long serialVersionUID = 1;

        final String outcome;

        Refusal(String outcome, String message) {
            super(message);
            this.outcome = outcome;
        }
    }

    /** What other files can see of a member. They refer to it by `name`. */
    private record Visible(String name, String details) {}

    private final Javac javac;
    private final Outputs outputs;
    private final Sources sources;
    /** By file, the options that reproduce the build; empty if none do. */
    private final Map<String, Optional<List<String>>> options = new HashMap<>();
    private final Map<String, Javac.Parsed> trees = new HashMap<>();

    Compiler(Javac javac, Outputs outputs, Sources sources) {
        this.javac = javac;
        this.outputs = outputs;
        this.sources = sources;
    }

    void warmUp(String file) {
        optionsOf(file);
    }

    /** A file's tree, as the worker started with it. */
    Javac.Parsed parsed(String file) {
        return trees.computeIfAbsent(file, key -> javac.parse(file, sources.text(file)));
    }

    List<ClassFile> built(String file) {
        return outputs.classes.get(file);
    }

    /** For a text that changes nothing that other files can see. Null if only the build can compile the file. */
    Javac.Result compileOnly(String file, String text) {
        return optionsOf(file).map(own -> javac.compile(Map.of(file, text), own)).orElse(null);
    }

    /** The texts are by file. Those of files that this class path lacks have no effect on it. */
    Map<String, byte[]> compile(Map<String, String> changed, List<Json> watches) throws Refusal {
        var texts = new HashMap<>(changed);
        texts.keySet().removeIf(file -> !outputs.has(file));
        var classes = new HashMap<String, byte[]>();
        // A user of a changed constant may have constants of its own that change in turn.
        for (int compiled = 0; compiled < texts.size(); ) {
            compiled = texts.size();
            Javac.Result result = javac.compile(texts, optionsFor(texts.keySet()));
            if (!result.problems().isEmpty()) {
                throw new Refusal("invalid", result.problems().get(0).text());
            }
            result.classes().values().forEach(classes::putAll);
            usersOfChanges(result).forEach(file -> texts.putIfAbsent(file, sources.text(file)));
        }
        var watched = new Watches(watches);
        for (String file : watched.files()) {
            if (outputs.has(file) && optionsOf(file).isPresent()) {
                texts.putIfAbsent(file, sources.text(file));
            }
        }
        if (!watches.isEmpty() && !texts.isEmpty()) {
            classes.putAll(watched.compile(javac, texts, optionsFor(texts.keySet())));
        }
        return classes;
    }

    private Set<String> usersOfChanges(Javac.Result result) {
        var names = new HashSet<String>();
        result.classes().forEach((file, classes) -> {
            Set<Visible> before = visible(outputs.classes.getOrDefault(file, List.of()));
            Set<Visible> after = visible(classes.values().stream().map(ClassFile::new).toList());
            before.stream().filter(member -> !after.contains(member)).forEach(member -> names.add(member.name));
            after.stream().filter(member -> !before.contains(member)).forEach(member -> names.add(member.name));
        });
        var users = new HashSet<String>();
        for (String name : names) {
            outputs.classes.keySet().stream().filter(file -> sources.text(file).contains(name)).forEach(users::add);
        }
        return users;
    }

    private static Set<Visible> visible(List<ClassFile> classes) {
        var visible = new HashSet<Visible>();
        for (ClassFile type : classes) {
            String name = type.name();
            String simple = name.substring(Math.max(name.lastIndexOf('.'), name.lastIndexOf('$')) + 1);
            if (simple.isEmpty() || Character.isDigit(simple.charAt(0))) {
                continue;
            }
            var members = new ArrayList<>(type.fields());
            members.addAll(type.methods());
            for (ClassFile.Member member : members) {
                if ((member.access() & (Modifier.PRIVATE | ClassFile.SYNTHETIC)) == 0
                        && !member.name().equals("<clinit>")) {
                    String details =
                            name + " " + member.access() + " " + member.descriptor() + " " + type.constant(member);
                    visible.add(new Visible(member.name().equals("<init>") ? simple : member.name(), details));
                }
            }
        }
        return visible;
    }

    /** Files of different modules may have been built differently. The newest release, with processors, suits all. */
    private List<String> optionsFor(Collection<String> files) throws Refusal {
        List<String> chosen = null;
        int best = -1;
        for (String file : files) {
            List<String> own = optionsOf(file)
                    .orElseThrow(() -> new Refusal("unsupported", "only the build can compile " + file));
            int rank = outputs.classes.get(file).get(0).release() + (own.contains(Javac.NO_PROCESSORS) ? 0 : 1000);
            if (rank > best) {
                chosen = own;
                best = rank;
            }
        }
        return chosen;
    }

    private Optional<List<String>> optionsOf(String file) {
        return options.computeIfAbsent(file, key -> file.endsWith(".java") ? infer(file) : Optional.empty());
    }

    /** The class files show the release, and whether the names of parameters were kept. */
    private Optional<List<String>> infer(String file) {
        List<ClassFile> built = outputs.classes.get(file);
        String release = String.valueOf(Math.max(8, built.get(0).release()));
        var plain = new ArrayList<>(List.of("-g", "-nowarn", "-Xlint:none", "-source", release, "-target", release));
        // Each new class loader would link string concatenation anew.
        plain.addAll(List.of("-XDstringConcat=inline", "-Xmaxerrs", "1000"));
        if (built.get(0).usesPreview()) {
            plain.add("--enable-preview");
        }
        var methods = built.stream().flatMap(type -> type.methods().stream());
        if (methods.anyMatch(method -> method.attribute("MethodParameters") != null)) {
            plain.add("-parameters");
        }
        var quick = new ArrayList<>(plain);
        quick.add(Javac.NO_PROCESSORS);
        plain.add("-processor");
        plain.add("lombok.launch.AnnotationProcessorHider$AnnotationProcessor");
        for (List<String> attempt : List.of(quick, plain)) {
            Javac.Result result = javac.compile(Map.of(file, sources.text(file)), attempt);
            var classes = result.classes().getOrDefault(file, Map.of()).values().stream().map(ClassFile::new).toList();
            if (result.problems().isEmpty() && visible(classes).equals(visible(built))) {
                return Optional.of(attempt);
            }
        }
        return Optional.empty();
    }
}
