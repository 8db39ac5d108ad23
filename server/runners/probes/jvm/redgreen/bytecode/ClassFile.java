// Reads the parts of a class file that the probe needs. It accepts any version, as their layout has never changed.

package redgreen.bytecode;

import java.io.ByteArrayInputStream;
import java.io.DataInputStream;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.lang.reflect.Modifier;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.SortedMap;
import java.util.TreeMap;

public final class ClassFile {
    /** The body lies from `start` to `end`, after six bytes of name and length. */
    public record Attribute(String name, int start, int end) {}

    /** `start` is where its access flags stand. */
    public record Member(int start, int access, String name, String descriptor, List<Attribute> attributes) {
        public Attribute attribute(String wanted) {
            return find(attributes, wanted);
        }
    }

    /** The access flag of what the compiler has made up. */
    public static final int SYNTHETIC = 0x1000;

    public static final String CONSTRUCTOR = "<init>";

    static final int UTF8 = 1;
    static final int INTEGER = 3;
    static final int CLASS = 7;
    static final int METHOD = 10;
    static final int NAME_AND_TYPE = 12;
    private static final int STRING = 8;
    /** The length of a constant after its tag, by tag. */
    private static final int[] SIZES = {0, 2, 0, 4, 4, 8, 8, 2, 2, 4, 4, 4, 4, 0, 0, 3, 2, 4, 4, 2, 2};

    final byte[] bytes;
    /** Where each constant starts. */
    final int[] pool;
    final int poolEnd;
    private final ByteBuffer view;
    private final List<Member> fields = new ArrayList<>();
    private final List<Member> methods = new ArrayList<>();
    private final List<Attribute> attributes;

    public ClassFile(byte[] bytes) {
        this.bytes = bytes;
        view = ByteBuffer.wrap(bytes);
        pool = new int[u2(8)];
        int at = 10;
        for (int index = 1; index < pool.length; index++) {
            pool[index] = at;
            int tag = bytes[at];
            at += 1 + SIZES[tag] + (tag == UTF8 ? u2(at + 1) : 0);
            index += SIZES[tag] == 8 ? 1 : 0;
        }
        poolEnd = at;
        attributes = attributes(members(members(at + 8 + 2 * u2(at + 6), fields), methods));
    }

    private int members(int start, List<Member> members) {
        int at = start + 2;
        for (int left = u2(start); left > 0; left--) {
            List<Attribute> own = attributes(at + 6);
            members.add(new Member(at, u2(at), utf8(u2(at + 2)), utf8(u2(at + 4)), own));
            at = own.isEmpty() ? at + 8 : own.get(own.size() - 1).end();
        }
        return at;
    }

    private List<Attribute> attributes(int start) {
        var found = new ArrayList<Attribute>();
        for (int left = u2(start), at = start + 2; left > 0; left--, at += 6 + s4(at + 2)) {
            found.add(new Attribute(utf8(u2(at)), at + 6, at + 6 + s4(at + 2)));
        }
        return found;
    }

    private static Attribute find(List<Attribute> attributes, String name) {
        for (Attribute attribute : attributes) {
            if (attribute.name().equals(name)) {
                return attribute;
            }
        }
        return null;
    }

    int u1(int at) {
        return bytes[at] & 0xff;
    }

    int u2(int at) {
        return view.getChar(at);
    }

    int s4(int at) {
        return view.getInt(at);
    }

    private String utf8(int index) {
        try {
            return new DataInputStream(new ByteArrayInputStream(bytes, pool[index] + 1, bytes.length)).readUTF();
        } catch (IOException malformed) {
            throw new UncheckedIOException(malformed);
        }
    }

    private String className(int index) {
        return utf8(u2(pool[index] + 1)).replace('/', '.');
    }

    public byte[] bytes() {
        return bytes;
    }

    public String name() {
        return className(u2(poolEnd + 2));
    }

    /** The release of Java that it was compiled for. */
    public int release() {
        return u2(6) - 44;
    }

    public boolean usesPreview() {
        return u2(4) == 0xffff;
    }

    /** Null for a class that was generated. */
    public String sourceFile() {
        Attribute source = find(attributes, "SourceFile");
        return source == null ? null : utf8(u2(source.start()));
    }

    public List<Member> fields() {
        return fields;
    }

    public List<Member> methods() {
        return methods;
    }

    /** Without those that the compiler has made up. */
    public List<Member> methodsNamed(String name) {
        return methods.stream()
                .filter(method -> method.name().equals(name) && (method.access() & SYNTHETIC) == 0)
                .toList();
    }

    /** The class in which the only method called `second` and its like called `first` have each other's names. */
    public byte[] withNamesSwapped(String first, String second) {
        Member other = methodsNamed(second).get(0);
        ByteBuffer swapped = ByteBuffer.wrap(bytes.clone());
        for (Member method : methodsNamed(first)) {
            if (method.descriptor().equals(other.descriptor())) {
                swapped.putChar(method.start() + 2, (char) u2(other.start() + 2));
                swapped.putChar(other.start() + 2, (char) u2(method.start() + 2));
            }
        }
        return swapped.array();
    }

    /** A reference to a method, as its class, a dot, its name and its descriptor. */
    String methodAt(int index) {
        int nameAndType = pool[u2(pool[index] + 3)];
        return className(u2(pool[index] + 1)) + "." + utf8(u2(nameAndType + 1)) + utf8(u2(nameAndType + 3));
    }

    /** The names that several annotated instance methods share, as overloaded tests do. */
    public Set<String> overloads() {
        var seen = new HashSet<String>();
        var shared = new HashSet<String>();
        for (Member method : methods) {
            boolean annotated = method.attribute("RuntimeVisibleAnnotations") != null;
            if (annotated && (method.access() & (Modifier.STATIC | SYNTHETIC)) == 0 && !seen.add(method.name())) {
                shared.add(method.name());
            }
        }
        return shared;
    }

    /** Among them are the classes whose constants the compiler has copied into this one. */
    public List<String> referencedClasses() {
        var names = new ArrayList<String>();
        for (int index = 1; index < pool.length; index++) {
            if (pool[index] != 0 && bytes[pool[index]] == CLASS) {
                names.add(className(index));
            }
        }
        return names;
    }

    /** A text that differs whenever the value of a compile-time constant does; null for any other member. */
    public String constant(Member field) {
        Attribute value = field.attribute("ConstantValue");
        if (value == null) {
            return null;
        }
        int at = pool[u2(value.start())];
        return bytes[at] == STRING ? utf8(u2(at + 1)) : s4(at + 1) + (SIZES[bytes[at]] == 8 ? ":" + s4(at + 5) : "");
    }

    /** Where the exception table of a Code attribute starts. */
    int handlersOf(Attribute code) {
        return code.start() + 8 + s4(code.start() + 4);
    }

    List<Attribute> attributesOf(Attribute code) {
        return attributes(handlersOf(code) + 2 + 8 * u2(handlersOf(code)));
    }

    /** The line that starts at each offset of a method's code. */
    public SortedMap<Integer, Integer> lines(Member method) {
        var lines = new TreeMap<Integer, Integer>();
        Attribute code = method.attribute("Code");
        for (Attribute table : code == null ? List.<Attribute>of() : attributesOf(code)) {
            for (int at = table.start() + 2; table.name().equals("LineNumberTable") && at < table.end(); at += 4) {
                lines.put(u2(at), u2(at + 2));
            }
        }
        return lines;
    }
}
