// JSON as maps, lists, strings, numbers and booleans. The probe can lean on no library.

package redgreen.shared;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collection;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/** A parsed value. What is absent reads as empty, zero or false. */
public record Json(Object value) {
    public static Json parse(String text) {
        return new Json(new Parser(text).value());
    }

    public static Json read(Path file) throws IOException {
        return parse(Files.readString(file));
    }

    public Json get(String key) {
        return new Json(value instanceof Map<?, ?> map ? map.get(key) : null);
    }

    public boolean isNull() {
        return value == null;
    }

    public boolean isTrue() {
        return Boolean.TRUE.equals(value);
    }

    public String text() {
        return value instanceof String text ? text : "";
    }

    public long number() {
        return value instanceof Number number ? number.longValue() : 0;
    }

    public List<Json> items() {
        return value instanceof List<?> list ? list.stream().map(Json::new).toList() : List.of();
    }

    public List<String> texts() {
        var texts = new ArrayList<String>();
        for (Object item : value instanceof List<?> list ? list : List.of()) {
            texts.add((String) item);
        }
        return texts;
    }

    public Map<String, String> textMap() {
        var texts = new LinkedHashMap<String, String>();
        if (value instanceof Map<?, ?> map) {
            map.forEach((key, text) -> texts.put((String) key, (String) text));
        }
        return texts;
    }

    /** Keys and values in turn. A null value is left out. */
    public static Map<String, Object> object(Object... pairs) {
        var map = new LinkedHashMap<String, Object>();
        for (int at = 0; at < pairs.length; at += 2) {
            if (pairs[at + 1] != null) {
                map.put((String) pairs[at], pairs[at + 1]);
            }
        }
        return map;
    }

    /** One line of ASCII, so that no encoding setting can spoil it. */
    public static String write(Object value) {
        var out = new StringBuilder();
        write(value, out);
        return out.toString();
    }

    private static void write(Object value, StringBuilder out) {
        String separator = "";
        if (value instanceof Json json) {
            write(json.value, out);
        } else if (value instanceof Map<?, ?> map) {
            out.append('{');
            for (var entry : map.entrySet()) {
                write(entry.getKey(), out.append(separator));
                write(entry.getValue(), out.append(':'));
                separator = ",";
            }
            out.append('}');
        } else if (value instanceof Collection<?> items) {
            out.append('[');
            for (Object item : items) {
                write(item, out.append(separator));
                separator = ",";
            }
            out.append(']');
        } else if (value instanceof String text) {
            quote(text, out);
        } else {
            out.append(value);
        }
    }

    private static void quote(String text, StringBuilder out) {
        out.append('"');
        for (int at = 0; at < text.length(); at++) {
            char c = text.charAt(at);
            boolean paired = Character.isHighSurrogate(c)
                    ? text.codePointAt(at) != c
                    : !Character.isLowSurrogate(c) || text.codePointBefore(at + 1) != c;
            if (c == '"' || c == '\\') {
                out.append('\\').append(c);
            } else if (c >= ' ' && c <= '~') {
                out.append(c);
            } else {
                // Half a surrogate pair would make the whole message unreadable.
                out.append("\\u").append(Integer.toHexString(0x10000 | (paired ? c : 0xfffd)), 1, 5);
            }
        }
        out.append('"');
    }

    private static final class Parser {
        private final String text;
        private int at;

        Parser(String text) {
            this.text = text;
        }

        /** Only well-formed text is ever read, so separators count as space. */
        private char peek() {
            while (" \t\r\n,:".indexOf(text.charAt(at)) >= 0) {
                at++;
            }
            return text.charAt(at);
        }

        Object value() {
            char first = peek();
            int start = at++;
            if (first == '"') {
                return string();
            }
            if (first == '{') {
                var map = new LinkedHashMap<Object, Object>();
                while (peek() != '}') {
                    map.put(value(), value());
                }
                at++;
                return map;
            }
            if (first == '[') {
                var list = new ArrayList<Object>();
                while (peek() != ']') {
                    list.add(value());
                }
                at++;
                return list;
            }
            while (at < text.length() && " \t\r\n,]}".indexOf(text.charAt(at)) < 0) {
                at++;
            }
            String word = text.substring(start, at);
            boolean isFraction = word.contains(".") || word.contains("e");
            return switch (word) {
                case "null" -> null;
                case "true", "false" -> Boolean.valueOf(word);
                default -> isFraction ? (Object) Double.valueOf(word) : (Object) Long.valueOf(word);
            };
        }

        private String string() {
            var out = new StringBuilder();
            for (char c = text.charAt(at++); c != '"'; c = text.charAt(at++)) {
                if (c == '\\') {
                    c = text.charAt(at++);
                    if (c == 'u') {
                        c = (char) Integer.parseInt(text, at, at + 4, 16);
                        at += 4;
                    } else if ("bfnrt".indexOf(c) >= 0) {
                        c = "\b\f\n\r\t".charAt("bfnrt".indexOf(c));
                    }
                }
                out.append(c);
            }
            return out.toString();
        }
    }
}
