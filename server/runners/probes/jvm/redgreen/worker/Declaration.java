// Finds a method or constructor in its source, and among the classes that were built from it.

package redgreen.worker;

import com.sun.source.tree.AnnotationTree;
import com.sun.source.tree.ClassTree;
import com.sun.source.tree.MethodTree;
import com.sun.source.tree.Tree;
import com.sun.source.util.TreePath;
import com.sun.source.util.TreePathScanner;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import redgreen.bytecode.ClassFile;
import redgreen.shared.Json;

final class Declaration {
    private final Javac.Parsed parsed;
    private final MethodTree method;
    private final Tree owner;

    private Declaration(Javac.Parsed parsed, TreePath path) {
        this.parsed = parsed;
        method = (MethodTree) path.getLeaf();
        owner = path.getParentPath().getLeaf();
    }

    /** The innermost one of that name that spans the line, or null. */
    static Declaration find(Javac.Parsed parsed, String name, long line) {
        var found = new ArrayList<Declaration>();
        new TreePathScanner<Void, Void>() {
            @Override
            public Void visitMethod(MethodTree tree, Void unused) {
                var declaration = new Declaration(parsed, getCurrentPath());
                if (tree.getBody() != null && declaration.isNamed(name) && declaration.spans(line)) {
                    found.add(0, declaration);
                }
                return super.visitMethod(tree, unused);
            }
        }.scan(new TreePath(parsed.unit()), null);
        return found.isEmpty() ? null : found.get(0);
    }

    String name() {
        return method.getName().toString();
    }

    boolean isConstructor() {
        return name().equals(ClassFile.CONSTRUCTOR);
    }

    private boolean isNamed(String name) {
        return isConstructor() ? ((ClassTree) owner).getSimpleName().contentEquals(name) : name().equals(name);
    }

    private boolean spans(long line) {
        var lines = parsed.unit().getLineMap();
        return lines.getLineNumber(start(method)) <= line && line <= lines.getLineNumber(end(method) - 1);
    }

    private int start(Tree tree) {
        return (int) parsed.positions().getStartPosition(parsed.unit(), tree);
    }

    private int end(Tree tree) {
        return (int) parsed.positions().getEndPosition(parsed.unit(), tree);
    }

    int bodyStart() {
        return start(method.getBody());
    }

    int bodyEnd() {
        return end(method.getBody());
    }

    /** Where the closing brace of its class stands. */
    int classEnd() {
        return end(owner) - 1;
    }

    /** A method's text up to its body, with another name and without annotations. Null if the name is not found. */
    String headNamed(String text, String name) {
        var head = new StringBuilder(text.substring(start(method), bodyStart()));
        for (AnnotationTree annotation : method.getModifiers().getAnnotations()) {
            int from = start(annotation) - start(method);
            int length = end(annotation) - start(annotation);
            head.replace(from, from + length, " ".repeat(length));
        }
        Matcher own = Pattern.compile(Pattern.quote(name()) + "(?=\\s*\\()").matcher(head);
        boolean isFound = own.find(end(method.getReturnType()) - start(method));
        return isFound ? head.replace(own.start(), own.end(), name).toString() : null;
    }

    /** What a test JVM needs to find it, or null if none of the classes has it. */
    Map<String, Object> target(List<ClassFile> classes) {
        Map<String, Object> best = null;
        int bestLine = Integer.MAX_VALUE;
        var parameters = method.getParameters().stream().map(parameter -> parameter.getName().toString()).toList();
        for (ClassFile type : classes) {
            List<ClassFile.Member> named = type.methodsNamed(name());
            for (ClassFile.Member member : named) {
                // A namesake in an anonymous class within it starts later.
                int line = type.lines(member).getOrDefault(0, 0);
                if (spans(line) && line < bestLine) {
                    bestLine = line;
                    best = Json.object(
                            "owner", type.name(),
                            "name", name(),
                            "descriptor", member.descriptor(),
                            "overload", named.indexOf(member),
                            "overloads", named.size(),
                            "parameters", parameters);
                }
            }
        }
        return best;
    }
}
