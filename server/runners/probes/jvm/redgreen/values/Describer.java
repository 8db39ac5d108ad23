// Writes values as texts that are equal exactly if the values have the same types and structure, in any class loader.

package redgreen.values;

import java.lang.reflect.Field;
import java.nio.charset.StandardCharsets;
import java.security.MessageDigest;
import java.security.NoSuchAlgorithmException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collection;
import java.util.HexFormat;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Predicate;

public final class Describer {
    /** A longer description is replaced by its hash, so that shared parts do not multiply. */
    private static final int MAX_LENGTH = 200;
    private static final int MAX_INPUT_OBJECTS = 10_000;
    private static final int MAX_RESULT_OBJECTS = 500_000;
    private static final int DIGEST_BYTES = 10;

    private final Map<Object, String> known = new IdentityHashMap<>();
    /** Null for a result, which may hold anything. */
    private final Predicate<Object> isRefused;
    private int objectsLeft;
    private int depth;

    private Describer(Predicate<Object> isRefused, int maxObjects) {
        this.isRefused = isRefused;
        objectsLeft = maxObjects;
    }

    /** It throws `Unusable` at an object that is refused or cannot be copied, and tells lambdas apart. */
    public static Describer forInput(Predicate<Object> isRefused) {
        return new Describer(isRefused, MAX_INPUT_OBJECTS);
    }

    public static Describer forResult() {
        return new Describer(null, MAX_RESULT_OBJECTS);
    }

    public static String digest(String text) {
        try {
            byte[] hash = MessageDigest.getInstance("SHA-256").digest(text.getBytes(StandardCharsets.UTF_8));
            return HexFormat.of().formatHex(hash, 0, DIGEST_BYTES);
        } catch (NoSuchAlgorithmException impossible) {
            throw new IllegalStateException(impossible);
        }
    }

    public String describe(Object value) {
        if (value == null) {
            return "null";
        }
        Shape shape = Shape.of(value);
        if (shape.form == Shape.Form.IMMUTABLE) {
            // Adding zero makes a negative zero positive.
            String text = value instanceof Double || value instanceof Float
                    ? String.valueOf(((Number) value).doubleValue() + 0.0)
                    : value.toString();
            return value.getClass().getName() + " " + text.length() + " " + text;
        }
        String text = known.get(value);
        if (text == null) {
            boolean isUnfit = isRefused != null && (shape.form == Shape.Form.UNCOPYABLE || isRefused.test(value));
            if (--objectsLeft < 0 || isUnfit) {
                throw new Unusable();
            }
            known.put(value, "cycle " + depth++);
            text = content(value, shape);
            depth--;
            text = text.length() > MAX_LENGTH ? digest(text) : text;
            known.put(value, text);
        }
        return text;
    }

    private String content(Object value, Shape shape) {
        Class<?> type = value.getClass();
        return switch (shape.form) {
            case ENUM -> ((Enum<?>) value).getDeclaringClass().getName() + "." + ((Enum<?>) value).name();
            case CLASS -> ((Class<?>) value).getName() + ".class";
            case ARRAY -> type.getName() + (value instanceof Object[] items
                    ? all(Arrays.asList(items))
                    : Arrays.deepToString(new Object[] {value}));
            case LAMBDA -> (isRefused == null ? "lambda" : type.getName()) + fields(value, shape.fields);
            case FIELDS -> object(value, shape);
            default -> "opaque";
        };
    }

    private String object(Object value, Shape shape) {
        Class<?> type = value.getClass();
        if (value instanceof StringBuilder || value instanceof StringBuffer) {
            return type.getName() + " " + describe(value.toString());
        }
        // The number in the name of an anonymous or local class depends on where it stands in its file.
        String name = shape.isOwn ? withoutNumbers(type.getName()) : type.getName();
        if (!shape.isContainer) {
            return name + fields(value, shape.fields);
        }
        // As in `equals`, the class of a library's collection does not count.
        return (shape.isOwn ? name + fields(value, shape.ownFields) : "") + items(value);
    }

    private static String withoutNumbers(String name) {
        return name.indexOf('$') < 0 ? name : name.replaceAll("\\$\\d+", "\\$");
    }

    private String items(Object container) {
        if (container instanceof Map<?, ?> map) {
            var texts = new ArrayList<String>();
            map.forEach((key, item) -> texts.add(describe(key) + ":" + describe(item)));
            texts.sort(null);
            return "Map" + texts;
        }
        List<String> texts = all((Collection<?>) container);
        if (container instanceof Set) {
            texts.sort(null);
            return "Set" + texts;
        }
        return (container instanceof List ? "List" : "Collection") + texts;
    }

    private List<String> all(Collection<?> items) {
        objectsLeft -= items.size() / 10;
        if (objectsLeft < 0) {
            throw new Unusable();
        }
        var texts = new ArrayList<String>();
        for (Object item : items) {
            texts.add(describe(item));
        }
        return texts;
    }

    private List<String> fields(Object owner, List<Field> fields) {
        var texts = new ArrayList<String>();
        for (Field field : fields) {
            texts.add(describe(Shape.read(field, owner)));
        }
        return texts;
    }
}
