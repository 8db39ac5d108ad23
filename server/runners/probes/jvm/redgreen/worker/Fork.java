// Starts a JVM as the build tool started its own: with its Java, options, class path, folder and variables.

package redgreen.worker;

import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.regex.Pattern;
import redgreen.shared.Json;

final class Fork {
    /** Options of the build tool's own harness, and of coverage and debugging. */
    private static final Pattern HARNESS = Pattern.compile("-javaagent:.*(probe\\.jar=|jacoco).*|-agentlib:jdwp.*"
            + "|-D(org\\.gradle\\.|maven\\.|classworlds\\.|user\\.home=|java\\.security\\.manager=worker).*");
    private static final Pattern MODULES = Pattern.compile("-Djdk\\.module\\..*"
            + "|--(module-path|patch-module|add-modules|add-reads)=.*|--add-(opens|exports)=(?!java\\.|jdk\\.).*");

    private final Json description;
    private final Path channel;

    Fork(Json description, Path channel) {
        this.description = description;
        this.channel = channel;
    }

    /** The project's own. Its module path becomes a part of the class path. */
    List<String> options() {
        var options = new ArrayList<>(description.get("options").texts());
        options.removeIf(option -> HARNESS.matcher(option).matches() || MODULES.matcher(option).matches());
        // Surefire enables assertions without an option.
        options.add(0, description.get("assertions").isTrue() ? "-ea" : "-da");
        return options;
    }

    boolean usesModules() {
        return description.get("options").texts().stream().anyMatch(MODULES.asMatchPredicate());
    }

    ProcessBuilder command(List<String> options, Class<?> main) throws IOException {
        var words = new ArrayList<>(options);
        words.addAll(List.of("-cp", String.join(File.pathSeparator, description.get("class_path").texts())));
        words.replaceAll(word -> '"' + word.replace("\\", "\\\\").replace("\"", "\\\"") + '"');
        Path file = Files.write(channel.resolve("fork.options"), words);
        Path java = Path.of(description.get("java_home").text(), "bin", "java");
        var builder = new ProcessBuilder(java.toString(), "@" + file, main.getName());
        builder.directory(Files.createDirectories(Path.of(description.get("folder").text())).toFile());
        description.get("variables").textMap().forEach(builder.environment()::putIfAbsent);
        return builder.redirectError(ProcessBuilder.Redirect.INHERIT);
    }
}
