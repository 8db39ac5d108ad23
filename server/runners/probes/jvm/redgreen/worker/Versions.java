// Compiles the versions of a replay.
//
// Most differ only in the recorded method's body. Each of those becomes a further method of its class, a stand-in, so
// that one compilation serves them all. A test JVM then swaps the names of the method and one stand-in.

package redgreen.worker;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import redgreen.bytecode.ClassFile;
import redgreen.shared.Json;

final class Versions {
    private static final String STAND_IN = "redgreen$version";

    private final Compiler compiler;
    private final String file;
    private final String text;
    private final Declaration declaration;
    /** The texts of the stand-ins, by the numbers of their versions. */
    private final TreeMap<Integer, String> standIns = new TreeMap<>();
    private Map<String, byte[]> shared = Map.of();

    /** The method is declared in `file`, whose text is given. */
    Versions(Compiler compiler, String file, String text, Declaration declaration) {
        this.compiler = compiler;
        this.file = file;
        this.text = text;
        this.declaration = declaration;
    }

    /** Each version has its texts by file, or is null if they cannot be swapped. The result is for a test JVM. */
    Map<String, Object> compile(List<Map<String, String>> versions) {
        for (int number = 0; number < versions.size(); number++) {
            String standIn = standInFor(versions.get(number), number);
            if (standIn != null) {
                standIns.put(number, standIn);
            }
        }
        compileStandIns();
        var compiled = new ArrayList<Object>();
        for (int number = 0; number < versions.size(); number++) {
            if (standIns.containsKey(number)) {
                compiled.add(Json.object("status", "ok", "stand_in", STAND_IN + number));
            } else {
                compiled.add(alone(versions.get(number)));
            }
        }
        return Json.object("versions", compiled, "shared", TestJvm.encode(shared));
    }

    /** Null for a version that changes anything but the method's body. */
    private String standInFor(Map<String, String> texts, int number) {
        if (texts == null || texts.size() != 1 || !texts.containsKey(file) || declaration.isConstructor()) {
            return null;
        }
        String changed = texts.get(file);
        int start = declaration.bodyStart();
        String tail = text.substring(declaration.bodyEnd() - 1);
        int end = changed.length() - tail.length() + 1;
        if (end <= start || !changed.regionMatches(0, text, 0, start + 1) || !changed.endsWith(tail)) {
            return null;
        }
        String head = declaration.headNamed(text, STAND_IN + number);
        return head == null ? null : "\n" + head + changed.substring(start, end) + "\n";
    }

    /** Drops those that do not compile here. Each of them is then tried alone, which has the last word. */
    private void compileStandIns() {
        while (!standIns.isEmpty()) {
            var whole = new StringBuilder(text.substring(0, declaration.classEnd()));
            var starts = new TreeMap<Long, Integer>();
            for (var standIn : standIns.entrySet()) {
                starts.put((long) whole.length(), standIn.getKey());
                whole.append(standIn.getValue());
            }
            whole.append(text, declaration.classEnd(), text.length());
            Javac.Result result = compiler.compileOnly(file, whole.toString());
            if (result != null && result.problems().isEmpty() && addsOnlyStandIns(result.classes().get(file))) {
                shared = result.classes().get(file);
                return;
            }
            // After an error of syntax, what follows may be misread.
            var first = result == null ? null : result.problems().stream().findFirst().orElse(null);
            var culprit = first == null ? null : starts.floorEntry(first.offset());
            if (culprit == null) {
                standIns.clear();
            } else {
                standIns.remove(culprit.getValue());
            }
        }
    }

    /** A change may close the body and declare further members, which the other versions must not see. */
    private boolean addsOnlyStandIns(Map<String, byte[]> classes) {
        var built = new HashMap<String, ClassFile>();
        compiler.built(file).forEach(type -> built.put(type.name(), type));
        for (byte[] bytes : classes.values()) {
            var type = new ClassFile(bytes);
            if (!type.methodsNamed(STAND_IN + standIns.firstKey()).isEmpty()) {
                ClassFile old = built.get(type.name());
                return old != null && membersOf(type) == membersOf(old) + standIns.size();
            }
        }
        return false;
    }

    private static int membersOf(ClassFile type) {
        var members = new ArrayList<>(type.fields());
        members.addAll(type.methods());
        members.removeIf(member -> (member.access() & ClassFile.SYNTHETIC) != 0 || member.name().equals("<clinit>"));
        return members.size();
    }

    private Map<String, Object> alone(Map<String, String> texts) {
        if (texts == null) {
            return Json.object("status", "unsupported");
        }
        try {
            return Json.object("status", "ok", "classes", TestJvm.encode(compiler.compile(texts, List.of())));
        } catch (Compiler.Refusal refusal) {
            return Json.object("status", refusal.outcome);
        }
    }
}
