// Big-endian bytes, as class files hold them.

package redgreen.bytecode;

import java.io.ByteArrayOutputStream;

final class Out extends ByteArrayOutputStream {
    Out u1(int value) {
        write(value);
        return this;
    }

    Out u2(int value) {
        return u1(value >> 8).u1(value);
    }

    Out u4(int value) {
        return u2(value >> 16).u2(value);
    }

    /** The bytes, after their number. */
    Out sized(byte[] bytes) {
        u4(bytes.length).writeBytes(bytes);
        return this;
    }
}
