// The source files of the tree, and which of them a class was compiled from.

package redgreen.shared;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.charset.CharacterCodingException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.regex.Pattern;

public final class Sources {
    private final Path root;
    private final Map<String, List<String>> byName = new HashMap<>();
    private final Map<String, String> texts = new ConcurrentHashMap<>();

    /** The files are relative to the root. */
    public Sources(Path root, List<String> files) {
        this.root = root;
        for (String file : files) {
            String name = file.substring(file.lastIndexOf('/') + 1);
            byName.putIfAbsent(name, new ArrayList<>());
            byName.get(name).add(file);
        }
    }

    public boolean hasName(String fileName) {
        return byName.containsKey(fileName);
    }

    /**
     * The file of that name in the class's package, or null. Several modules can have one, so the file nearest to
     * where the class was found wins.
     */
    public String find(String className, String fileName, Path location) {
        String pack = className.substring(0, Math.max(0, className.lastIndexOf('.')));
        String tail = ("/" + pack.replace('.', '/') + "/" + fileName).replace("//", "/");
        String near = location.startsWith(root) ? root.relativize(location).toString() : "";
        String best = null;
        int bestScore = -1;
        for (String file : byName.getOrDefault(fileName, List.of())) {
            if ((!pack.isEmpty() && ("/" + file).endsWith(tail)) || packageOf(file).equals(pack)) {
                int shared = 0;
                while (shared < Math.min(file.length(), near.length()) && file.charAt(shared) == near.charAt(shared)) {
                    shared++;
                }
                int module = file.lastIndexOf('/', shared - 1) + 1;
                boolean sameKind = file.indexOf("test/", module) >= 0 == near.indexOf("test", module) >= 0;
                int score = 2 * module + (sameKind ? 1 : 0);
                if (score > bestScore) {
                    best = file;
                    bestScore = score;
                }
            }
        }
        return best;
    }

    private String packageOf(String file) {
        var declaration = Pattern.compile("(?m)^\\s*package\\s+([^\\s;]+)").matcher(text(file));
        return declaration.find() ? declaration.group(1) : "";
    }

    /** Decoded as the engine does it, without a byte order mark. A file that cannot be read is empty. */
    public String text(String file) {
        String text = texts.get(file);
        if (text == null) {
            text = read(root.resolve(file));
            texts.put(file, text);
        }
        return text;
    }

    private static String read(Path file) {
        try {
            byte[] bytes = Files.readAllBytes(file);
            try {
                String text = StandardCharsets.UTF_8.newDecoder().decode(ByteBuffer.wrap(bytes)).toString();
                return text.startsWith("\ufeff") ? text.substring(1) : text;
            } catch (CharacterCodingException notUnicode) {
                return new String(bytes, "windows-1252");
            }
        } catch (IOException unreadable) {
            return "";
        }
    }
}
