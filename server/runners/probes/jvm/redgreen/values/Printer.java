// Writes values for a person to read, and knows when the text is also a literal for the value.

package redgreen.values;

import java.lang.reflect.Array;
import java.lang.reflect.Field;
import java.lang.reflect.Proxy;
import java.util.AbstractList;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Collections;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.StringJoiner;

/** Writes one text, which may hold several values. */
public final class Printer {
    private static final int MAX_DEPTH = 6;
    private static final String ESCAPED = "\b\t\n\f\r\\";
    private static final String ESCAPES = "btnfr\\";

    private final int maxLength;
    private final Set<Object> arrays = Collections.newSetFromMap(new IdentityHashMap<>());
    private int room;
    private int depth;
    private boolean isSource = true;

    public Printer(int maxLength) {
        this.maxLength = maxLength;
        room = maxLength;
    }

    public boolean isSource() {
        return isSource;
    }

    public String finish(String text) {
        isSource &= text.length() <= maxLength;
        return text.length() <= maxLength ? text : text.substring(0, maxLength - 3) + "...";
    }

    public String show(Object value) {
        String literal = literal(value);
        if (literal != null) {
            room -= literal.length();
            return literal;
        }
        if (room < 0 || depth > MAX_DEPTH) {
            isSource = false;
            return "...";
        }
        depth++;
        room -= 2;
        String text = value.getClass().isArray() ? array(value) : object(value);
        depth--;
        return text;
    }

    /** Null for a value that has none. */
    private String literal(Object value) {
        if (value == null || value instanceof Integer || value instanceof Boolean) {
            return String.valueOf(value);
        } else if (value instanceof String text) {
            return quoted(text.substring(0, Math.min(text.length(), maxLength)), '"');
        } else if (value instanceof Character letter) {
            return quoted(letter.toString(), '\'');
        } else if (value instanceof Long) {
            return value + "L";
        } else if (value instanceof Short || value instanceof Byte) {
            return (value instanceof Short ? "(short) " : "(byte) ") + value;
        } else if (value instanceof Double || value instanceof Float) {
            boolean isFinite = Double.isFinite(((Number) value).doubleValue());
            isSource &= isFinite;
            return value + (isFinite && value instanceof Float ? "f" : "");
        }
        return null;
    }

    /** All ASCII, as a source file may have any encoding. */
    private static String quoted(String text, char quote) {
        var out = new StringBuilder().append(quote);
        for (char letter : text.toCharArray()) {
            if (letter == quote) {
                out.append('\\').append(letter);
            } else if (ESCAPED.indexOf(letter) >= 0) {
                out.append('\\').append(ESCAPES.charAt(ESCAPED.indexOf(letter)));
            } else if (letter >= ' ' && letter <= '~') {
                out.append(letter);
            } else {
                out.append("\\u").append(Integer.toHexString(0x10000 | letter), 1, 5);
            }
        }
        return out.append(quote).toString();
    }

    private String array(Object value) {
        Class<?> element = value.getClass();
        while (element.isArray()) {
            element = element.getComponentType();
        }
        // Two literals would make two arrays.
        isSource &= arrays.add(value) && (element.isPrimitive() || element.getPackageName().equals("java.lang"));
        return joined("new " + value.getClass().getSimpleName() + " {", itemsOf(value), "}");
    }

    static List<Object> itemsOf(Object array) {
        return new AbstractList<>() {
            @Override
            public Object get(int at) {
                return Array.get(array, at);
            }

            @Override
            public int size() {
                return Array.getLength(array);
            }
        };
    }

    private String object(Object value) {
        isSource = false;
        Shape shape = Shape.of(value);
        String name = nameOf(value.getClass());
        if (value instanceof Enum<?> member) {
            return member.getDeclaringClass().getSimpleName() + "." + member.name();
        } else if (value instanceof Class<?> type) {
            return type.getSimpleName() + ".class";
        } else if (value instanceof Map.Entry<?, ?> entry && !shape.isOwn) {
            return show(entry.getKey()) + "=" + show(entry.getValue());
        } else if (value instanceof Optional<?> optional) {
            return optional.isEmpty() ? "Optional.empty()" : "Optional.of(" + show(optional.get()) + ")";
        } else if (value instanceof StringBuilder || value instanceof StringBuffer) {
            return "new " + name + "(" + show(value.toString()) + ")";
        } else if (shape.isContainer && value instanceof Map<?, ?> map) {
            return joined("{", map.entrySet(), "}");
        } else if (shape.isContainer) {
            return joined("[", (Collection<?>) value, "]");
        } else if (shape.form == Shape.Form.IMMUTABLE) {
            return value.toString();
        } else if (shape.form == Shape.Form.LAMBDA || Proxy.isProxyClass(value.getClass())) {
            return "<lambda>";
        }
        Field constant = Shape.holding(shape.constants, value);
        if (constant != null) {
            return constant.getDeclaringClass().getSimpleName() + "." + constant.getName();
        }
        var parts = new ArrayList<Object>();
        for (Field field : shape.isOwn ? shape.ownFields : shape.fields) {
            if (!field.isSynthetic()) {
                parts.add(Shape.read(field, value));
            }
        }
        return joined("new " + name + "(", parts, ")");
    }

    /** An anonymous class goes by what it extends. */
    private static String nameOf(Class<?> type) {
        if (!type.isAnonymousClass()) {
            return type.getSimpleName();
        }
        return nameOf(type.getInterfaces().length > 0 ? type.getInterfaces()[0] : type.getSuperclass());
    }

    private String joined(String opening, Collection<?> items, String closing) {
        var texts = new StringJoiner(", ", opening, closing);
        for (Object item : items) {
            if (room < 0) {
                isSource = false;
                return texts.add("...").toString();
            }
            texts.add(show(item));
        }
        return texts.toString();
    }
}
