// Adds code that records values to the statements at watched lines.
//
// Invariant: the code is added within existing lines, so line numbers stay. The compiler decides which names are in
// scope and assigned; the others are left out.

package redgreen.worker;

import com.sun.source.tree.BlockTree;
import com.sun.source.tree.CaseTree;
import com.sun.source.tree.DoWhileLoopTree;
import com.sun.source.tree.ForLoopTree;
import com.sun.source.tree.IfTree;
import com.sun.source.tree.StatementTree;
import com.sun.source.tree.Tree;
import com.sun.source.tree.WhileLoopTree;
import com.sun.source.util.TreePath;
import com.sun.source.util.TreePathScanner;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import redgreen.shared.Json;
import redgreen.trial.Values;

final class Watches {
    private static final String VALUES = Values.class.getName();

    /** Text to add at an offset. `start` is where it stands in the latest version of the file. */
    private static final class Insertion {
        final String file;
        final int offset;
        final String text;
        final boolean isName;
        int start;

        Insertion(String file, int offset, String text, boolean isName) {
            this.file = file;
            this.offset = offset;
            this.text = text;
            this.isName = isName;
        }

        boolean caused(Javac.Problem problem) {
            return isName && file.equals(problem.file())
                    && start <= problem.offset() && problem.offset() < start + text.length();
        }
    }

    private final List<Json> watches;
    private final List<Insertion> insertions = new ArrayList<>();

    Watches(List<Json> watches) {
        this.watches = watches;
    }

    List<String> files() {
        return watches.stream().map(watch -> watch.get("file").text()).toList();
    }

    /** The classes of the texts with the watches in them; none if they cannot be made to compile. */
    Map<String, byte[]> compile(Javac javac, Map<String, String> texts, List<String> options) {
        var parsed = new HashMap<String, Javac.Parsed>();
        for (int index = 0; index < watches.size(); index++) {
            String file = watches.get(index).get("file").text();
            if (texts.containsKey(file)) {
                place(index, file, parsed.computeIfAbsent(file, key -> javac.parse(file, texts.get(file))));
            }
        }
        insertions.sort(Comparator.comparingInt(insertion -> insertion.offset));
        var classes = new HashMap<String, byte[]>();
        Javac.Result result;
        do {
            var watched = new HashMap<>(texts);
            watched.replaceAll(this::apply);
            result = javac.compile(watched, options);
        } while (dropCauses(result.problems()));
        if (result.problems().isEmpty()) {
            result.classes().values().forEach(classes::putAll);
        }
        return classes;
    }

    private boolean dropCauses(List<Javac.Problem> problems) {
        return insertions.removeIf(insertion -> problems.stream().anyMatch(insertion::caused));
    }

    private String apply(String file, String text) {
        var out = new StringBuilder();
        int copied = 0;
        for (Insertion insertion : insertions) {
            if (insertion.file.equals(file)) {
                insertion.start = out.append(text, copied, insertion.offset).length();
                out.append(insertion.text);
                copied = insertion.offset;
            }
        }
        return out.append(text, copied, text.length()).toString();
    }

    /** Finds the first statement that starts on the line, else the innermost that spans it. */
    private void place(int index, String file, Javac.Parsed parsed) {
        long line = watches.get(index).get("line").number();
        var found = new ArrayList<TreePath>();
        new TreePathScanner<Void, Void>() {
            @Override
            public Void scan(Tree tree, Void unused) {
                if (tree instanceof StatementTree statement && canPrecede(statement, getCurrentPath().getLeaf())) {
                    boolean spans =
                            lineOf(parsed, start(parsed, tree)) <= line && line <= lineOf(parsed, end(parsed, tree));
                    if (spans && (found.isEmpty() || lineOf(parsed, start(parsed, found.get(0).getLeaf())) < line)) {
                        found.add(0, new TreePath(getCurrentPath(), tree));
                    }
                }
                return super.scan(tree, unused);
            }
        }.scan(new TreePath(parsed.unit()), null);
        if (found.isEmpty()) {
            return;
        }
        Tree statement = found.get(0).getLeaf();
        Tree parent = found.get(0).getParentPath().getLeaf();
        // A loop's condition runs before every turn, and only its body sees the loop's variables.
        Tree body = statement instanceof WhileLoopTree loop ? loop.getStatement()
                : statement instanceof ForLoopTree loop ? loop.getStatement() : null;
        precede(index, file, parsed, statement, parent instanceof BlockTree || parent instanceof CaseTree);
        if (body != null) {
            precede(index, file, parsed, body, false);
        }
    }

    private static boolean canPrecede(StatementTree statement, Tree parent) {
        boolean isBody = parent instanceof IfTree || parent instanceof WhileLoopTree
                || parent instanceof DoWhileLoopTree
                || parent.getKind() == Tree.Kind.ENHANCED_FOR_LOOP
                || (parent instanceof ForLoopTree loop && loop.getStatement() == statement);
        boolean isListed = parent instanceof BlockTree || (parent instanceof CaseTree rule && rule.getBody() == null);
        boolean callsConstructor = statement.getKind() == Tree.Kind.EXPRESSION_STATEMENT
                && statement.toString().matches("(?s)(this|super)\\(.*");
        return (isBody || isListed) && !(statement instanceof BlockTree) && !callsConstructor;
    }

    /** A statement that is not one of a list gets braces around it. */
    private void precede(int index, String file, Javac.Parsed parsed, Tree statement, boolean isListed) {
        int offset = start(parsed, statement);
        String opening = (isListed ? "" : "{") + "if (" + VALUES + ".visit(" + index + ")) {";
        insertions.add(new Insertion(file, offset, opening, false));
        for (String name : watches.get(index).get("names").texts()) {
            if (name.matches("[\\p{javaJavaIdentifierPart}.\\[\\]]+(\\(\\))?")) {
                String record = VALUES + ".value(\"" + name + "\", " + name + ");";
                insertions.add(
                        new Insertion(file, offset, "try {" + record + "} catch (Throwable redgreen$) {}", true));
            }
        }
        insertions.add(new Insertion(file, offset, "}", false));
        if (!isListed) {
            insertions.add(0, new Insertion(file, end(parsed, statement), "}", false));
        }
    }

    private static int start(Javac.Parsed parsed, Tree tree) {
        return (int) parsed.positions().getStartPosition(parsed.unit(), tree);
    }

    private static int end(Javac.Parsed parsed, Tree tree) {
        return (int) parsed.positions().getEndPosition(parsed.unit(), tree);
    }

    private static long lineOf(Javac.Parsed parsed, int offset) {
        return parsed.unit().getLineMap().getLineNumber(Math.max(0, offset));
    }
}
