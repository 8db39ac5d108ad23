// Adds calls of the probe's static methods to a class. It adds no member, so reflection and mocks see no change.

package redgreen.bytecode;

import java.lang.reflect.Modifier;
import java.nio.charset.StandardCharsets;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import redgreen.bytecode.ClassFile.Attribute;
import redgreen.bytecode.ClassFile.Member;

public final class Rewriter {
    private static final int NOP = 0;
    private static final int ACONST_NULL = 1;
    private static final int LDC_W = 19;
    private static final int ILOAD = 21;
    private static final int ALOAD = 25;
    private static final int ALOAD_0 = 42;
    private static final int IFEQ = 153;
    private static final int RETURN = 177;
    private static final int INVOKESTATIC = 184;
    private static final String OBJECT = "Ljava/lang/Object;";
    /** The letters of the primitive types in a descriptor, and their boxes. */
    private static final String PRIMITIVES = "IJFDZBCS";
    private static final List<Class<?>> BOXES = List.of(
            Integer.class, Long.class, Float.class, Double.class,
            Boolean.class, Byte.class, Character.class, Short.class);
    /** The first four have their own instructions to load them, in this order. The others are loaded as `int`. */
    private static final int LOADABLE = 4;

    private final ClassFile file;
    private final Out constants = new Out();
    private final Map<String, Integer> methods = new HashMap<>();
    /** The new bodies of Code attributes, by where the old ones start. */
    private final TreeMap<Integer, byte[]> bodies = new TreeMap<>();
    private final int stackMapName;
    private int count;

    public Rewriter(ClassFile file) {
        this.file = file;
        count = file.pool.length;
        stackMapName = utf8("StackMapTable");
    }

    private int utf8(String ascii) {
        constants.u1(ClassFile.UTF8).u2(ascii.length()).writeBytes(ascii.getBytes(StandardCharsets.US_ASCII));
        return count++;
    }

    private int integer(int value) {
        constants.u1(ClassFile.INTEGER).u4(value);
        return count++;
    }

    private int method(Class<?> owner, String name, String descriptor) {
        String key = name + descriptor;
        if (!methods.containsKey(key)) {
            int first = utf8(owner.getName().replace('.', '/'));
            utf8(name);
            utf8(descriptor);
            constants.u1(ClassFile.CLASS).u2(first).u1(ClassFile.NAME_AND_TYPE).u2(first + 1).u2(first + 2);
            constants.u1(ClassFile.METHOD).u2(first + 3).u2(first + 4);
            count += 3;
            methods.put(key, first + 5);
        }
        return methods.get(key);
    }

    /** The instructions for `owner.name()`. */
    public byte[] call(Class<?> owner, String name) {
        return new Out().u1(INVOKESTATIC).u2(method(owner, name, "()V")).u1(NOP).toByteArray();
    }

    /** The instructions for `owner.name(argument)`. */
    public byte[] call(Class<?> owner, String name, int argument) {
        var out = new Out().u1(LDC_W).u2(integer(argument));
        return out.u1(INVOKESTATIC).u2(method(owner, name, "(I)V")).u1(NOP).u1(NOP).toByteArray();
    }

    /** The offsets that a method jumps back to. */
    public Set<Integer> loopHeads(Member method) {
        return new Code(file, method.attribute("Code")).loopHeads();
    }

    /** By offset, what a method calls: the class, a dot, the name and the descriptor. */
    public Map<Integer, String> invocations(Member method) {
        Attribute code = method.attribute("Code");
        return code == null ? Map.of() : new Code(file, code).invocations();
    }

    /** Runs each call just before the instruction at its offset. A method that would get too long stays as it is. */
    public void insert(Member method, Map<Integer, byte[]> calls) {
        rewrite(method, new byte[0], calls);
    }

    /** Starts a void method with `if (owner.name(id, this, first, second)) return;`. Null fills in. */
    public void intercept(Member method, int arguments, Class<?> owner, String name, int id) {
        var out = new Out().u1(LDC_W).u2(integer(id));
        for (int slot = 0; slot <= 2; slot++) {
            out.u1(slot <= arguments ? ALOAD_0 + slot : ACONST_NULL);
        }
        out.u1(INVOKESTATIC).u2(method(owner, name, "(I" + OBJECT.repeat(3) + ")Z"));
        rewrite(method, out.u1(NOP).u1(NOP).u1(IFEQ).u2(4).u1(RETURN).u1(NOP).toByteArray(), Map.of());
    }

    /** Starts a method with `owner.end(owner.add(owner.begin(), value))`, adding its receiver and each argument. */
    public void report(Member method, Class<?> owner) {
        var out = new Out().u1(INVOKESTATIC).u2(method(owner, "begin", "()" + OBJECT));
        int add = method(owner, "add", "(" + OBJECT + OBJECT + ")" + OBJECT);
        int slot = Modifier.isStatic(method.access()) ? 0 : 1;
        // A constructor has no object yet.
        if (slot == 1 && !method.name().equals(ClassFile.CONSTRUCTOR)) {
            out.u1(ALOAD_0).u1(INVOKESTATIC).u2(add);
        }
        String parameters = method.descriptor().substring(1, method.descriptor().indexOf(')'));
        for (Matcher type = Pattern.compile("\\[*(L[^;]*;|.)").matcher(parameters); type.find(); ) {
            int primitive = PRIMITIVES.indexOf(type.group().charAt(0));
            if (primitive < 0) {
                out.u1(ALOAD).u1(slot);
            } else {
                Class<?> box = BOXES.get(primitive);
                out.u1(ILOAD + (primitive < LOADABLE ? primitive : 0)).u1(slot);
                out.u1(INVOKESTATIC).u2(method(box, "valueOf", "(" + type.group() + ")" + box.descriptorString()));
            }
            out.u1(INVOKESTATIC).u2(add);
            slot += type.group().equals("J") || type.group().equals("D") ? 2 : 1;
        }
        out.u1(INVOKESTATIC).u2(method(owner, "end", "(" + OBJECT + ")V"));
        do {
            out.u1(NOP);
        } while (out.size() % 4 != 0);
        rewrite(method, out.toByteArray(), Map.of());
    }

    private void rewrite(Member method, byte[] prologue, Map<Integer, byte[]> calls) {
        Attribute code = method.attribute("Code");
        byte[] body = new Code(file, code).rewrite(prologue, calls, stackMapName);
        if (body != null) {
            bodies.put(code.start(), body);
        }
    }

    /** The class as it was, if its constants no longer fit. */
    public byte[] toBytes() {
        if (count > 0xffff) {
            return file.bytes;
        }
        var out = new Out();
        out.write(file.bytes, 0, 8);
        out.u2(count).write(file.bytes, 10, file.poolEnd - 10);
        out.writeBytes(constants.toByteArray());
        int at = file.poolEnd;
        for (var body : bodies.entrySet()) {
            int length = body.getKey() - 4;
            out.write(file.bytes, at, length - at);
            out.sized(body.getValue());
            at = body.getKey() + file.s4(length);
        }
        out.write(file.bytes, at, file.bytes.length - at);
        return out.toByteArray();
    }
}
