// Inserts instructions into one method and moves everything that refers to an offset.
//
// Invariant: an insertion leaves the stack as it found it and is a multiple of four bytes long. So the stack map
// frames stay true, and no switch needs other padding.

package redgreen.bytecode;

import java.io.ByteArrayOutputStream;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import redgreen.bytecode.ClassFile.Attribute;

final class Code {
    private static final int IINC = 132;
    private static final int TABLESWITCH = 170;
    private static final int LOOKUPSWITCH = 171;
    private static final int INVOKEVIRTUAL = 182;
    private static final int INVOKEINTERFACE = 185;
    private static final int WIDE = 196;
    private static final int SAME_ONE_ITEM_EXTENDED = 247;
    private static final int SAME_EXTENDED = 251;
    private static final int FULL_FRAME = 255;
    private static final int OBJECT = 7;
    private static final int UNINITIALISED = 8;
    /** The length of each instruction, by opcode, twenty to a group. */
    private static final String LENGTHS = "11111111111111112323" + "32222211111111111111" + "11111111111111222221"
            + "11111111111111111111" + "11111111111111111111" + "11111111111111111111" + "11111111111131111111"
            + "11111111111113333333" + "33333333320011111133" + "33333553231133110433" + "55";

    /** An operand at `at`, of `size` bytes, that holds the distance from the instruction at `from` to `to`. */
    private record Jump(int from, int at, int size, int to) {}

    private final ClassFile file;
    private final Attribute attribute;
    private final int start;
    private final int length;
    private final List<Jump> jumps = new ArrayList<>();
    /** By old offset: where what was inserted there starts, and where the instruction itself does. */
    private final int[] label;
    private final int[] instruction;

    Code(ClassFile file, Attribute attribute) {
        this.file = file;
        this.attribute = attribute;
        start = attribute.start() + 8;
        length = file.s4(start - 4);
        label = new int[length + 1];
        instruction = new int[length + 1];
        for (int at = 0; at < length; ) {
            at = scan(at);
        }
    }

    /** Notes the jumps of one instruction, and returns the offset of the next. */
    private int scan(int at) {
        int opcode = file.u1(start + at);
        if (opcode == TABLESWITCH || opcode == LOOKUPSWITCH) {
            int table = (at + 4) & ~3;
            int first = file.s4(start + table + 4);
            boolean dense = opcode == TABLESWITCH;
            int end = dense ? table + 12 + 4 * (file.s4(start + table + 8) - first + 1) : table + 8 + 8 * first;
            jump(at, table, 4);
            for (int operand = table + 12; operand < end; operand += dense ? 4 : 8) {
                jump(at, operand, 4);
            }
            return end;
        }
        if (opcode == WIDE) {
            return at + (file.u1(start + at + 1) == IINC ? 6 : 4);
        }
        int size = LENGTHS.charAt(opcode) - '0';
        // From ifeq to jsr, and from ifnull to jsr_w.
        if ((opcode >= 153 && opcode <= 168) || opcode >= 198) {
            jump(at, at + 1, size - 1);
        }
        return at + size;
    }

    private void jump(int from, int at, int size) {
        jumps.add(new Jump(from, at, size, from + (size == 2 ? (short) file.u2(start + at) : file.s4(start + at))));
    }

    /** By offset, the methods that are called. */
    Map<Integer, String> invocations() {
        var callees = new TreeMap<Integer, String>();
        jumps.clear();
        for (int at = 0; at < length; at = scan(at)) {
            int opcode = file.u1(start + at);
            if (opcode >= INVOKEVIRTUAL && opcode <= INVOKEINTERFACE) {
                callees.put(at, file.methodAt(file.u2(start + at + 1)));
            }
        }
        return callees;
    }

    Set<Integer> loopHeads() {
        var heads = new TreeSet<Integer>();
        for (Jump jump : jumps) {
            if (jump.to <= jump.from) {
                heads.add(jump.to);
            }
        }
        return heads;
    }

    /**
     * The body of the new Code attribute, or null if the method would outgrow the format. The prologue runs once, and
     * may jump to its own last instruction.
     */
    byte[] rewrite(byte[] prologue, Map<Integer, byte[]> insertions, int stackMapName) {
        var moved = new ByteArrayOutputStream();
        moved.writeBytes(prologue);
        for (int at = 0; at < length; at++) {
            label[at] = moved.size();
            if (insertions.containsKey(at)) {
                moved.writeBytes(insertions.get(at));
            }
            instruction[at] = moved.size();
            moved.write(file.bytes[start + at]);
        }
        label[length] = moved.size();
        ByteBuffer code = ByteBuffer.wrap(moved.toByteArray());
        for (Jump jump : jumps) {
            int distance = label[jump.to] - instruction[jump.from];
            if (moved.size() > 0xffff || (jump.size == 2 && distance != (short) distance)) {
                return null;
            } else if (jump.size == 2) {
                code.putShort(instruction[jump.at], (short) distance);
            } else {
                code.putInt(instruction[jump.at], distance);
            }
        }
        var out = new Out();
        out.u2(file.u2(attribute.start()) + 4).u2(file.u2(attribute.start() + 2)).sized(code.array());
        int handlers = file.handlersOf(attribute);
        out.u2(file.u2(handlers));
        for (int left = file.u2(handlers), at = handlers + 2; left > 0; left--, at += 8) {
            out.u2(label[file.u2(at)]).u2(label[file.u2(at + 2)]).u2(label[file.u2(at + 4)]).u2(file.u2(at + 6));
        }
        writeAttributes(out, prologue.length - 1, stackMapName);
        return moved.size() > 0xffff ? null : out.toByteArray();
    }

    /** Others, such as annotations on local types, hold offsets too but mean nothing at run time, and are dropped. */
    private void writeAttributes(Out out, int extraFrame, int stackMapName) {
        var kept = new Out();
        int count = 1;
        Attribute frames = null;
        for (Attribute table : file.attributesOf(attribute)) {
            boolean lines = table.name().equals("LineNumberTable");
            if (lines || table.name().startsWith("LocalVariable")) {
                var body = ByteBuffer.wrap(Arrays.copyOfRange(file.bytes, table.start(), table.end()));
                for (int at = 2; at < body.limit(); at += lines ? 4 : 10) {
                    int from = body.getChar(at);
                    // Parameters are known by being alive from the very start.
                    int to = from == 0 ? 0 : label[from];
                    body.putChar(at, (char) to);
                    if (!lines) {
                        body.putChar(at + 2, (char) (label[from + body.getChar(at + 2)] - to));
                    }
                }
                kept.u2(file.u2(table.start() - 6)).sized(body.array());
                count++;
            } else if (table.name().equals("StackMapTable")) {
                frames = table;
            }
        }
        out.u2(count).u2(stackMapName).sized(frames(frames, extraFrame)).writeBytes(kept.toByteArray());
    }

    /** Every frame is written in its extended form, which holds any distance. */
    private byte[] frames(Attribute table, int extraFrame) {
        int count = table == null ? 0 : file.u2(table.start());
        var out = new Out().u2(count + (extraFrame < 0 ? 0 : 1));
        if (extraFrame >= 0) {
            out.u1(SAME_EXTENDED).u2(extraFrame);
        }
        for (int at = count == 0 ? 0 : table.start() + 2, old = -1, last = extraFrame; count > 0; count--) {
            int type = file.u1(at++);
            if (type < 128) {
                old += 1 + type % 64;
                type = type < 64 ? SAME_EXTENDED : SAME_ONE_ITEM_EXTENDED;
            } else {
                old += 1 + file.u2(at);
                at += 2;
            }
            out.u1(type).u2(label[old] - last - 1);
            last = label[old];
            if (type == FULL_FRAME) {
                at = types(at + 2, file.u2(at), out.u2(file.u2(at)));
                at = types(at + 2, file.u2(at), out.u2(file.u2(at)));
            } else {
                at = types(at, type == SAME_ONE_ITEM_EXTENDED ? 1 : type - SAME_EXTENDED, out);
            }
        }
        return out.toByteArray();
    }

    private int types(int from, int count, Out out) {
        int at = from;
        for (int left = count; left > 0; left--) {
            int tag = file.u1(at++);
            out.u1(tag);
            if (tag == OBJECT || tag == UNINITIALISED) {
                out.u2(tag == OBJECT ? file.u2(at) : instruction[file.u2(at)]);
                at += 2;
            }
        }
        return at;
    }
}
