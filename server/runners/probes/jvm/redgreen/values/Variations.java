// Varies one value of a call at a time, keeping its type. The same call always gives the same variations.

package redgreen.values;

import java.lang.reflect.Field;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.math.RoundingMode;
import java.util.AbstractMap;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;

public final class Variations {
    private static final int MAX_DEPTH = 3;
    private static final int MAX_PLACES = 200;
    /** The entries of a map each have a meaning of their own, while the items of a list are alike. */
    private static final int FIRST_ENTRIES = 8;
    private static final int FIRST_ITEMS = 2;
    /** Where among a parameter's own variations the values from other calls come in. */
    private static final int BORROWED_RANK = 3;
    /** How many words and signs of a text are edited. */
    private static final int MAX_PIECES = 12;
    private static final int MAX_DIGITS = 18;
    private static final Pattern PIECE = Pattern.compile("\\d+|\\p{L}+|\\s+|.", Pattern.DOTALL);

    private record Place(int parameter, List<Parts.Step> steps, Object value) {}

    /** Stands for a container with only some of its items. */
    private enum Selection {
        NONE,
        FIRST,
        WITHOUT_LAST,
        REVERSED,
        LAST_TWICE,
        WITHOUT_FIRST;

        List<Object> of(List<Object> items) {
            switch (this) {
                case NONE -> items.clear();
                case FIRST -> items.subList(1, items.size()).clear();
                case WITHOUT_LAST -> items.remove(items.size() - 1);
                case REVERSED -> Collections.reverse(items);
                case LAST_TWICE -> items.add(repeated(items.get(items.size() - 1)));
                case WITHOUT_FIRST -> items.remove(0);
            }
            return items;
        }

        /** A repeated key would leave a map as large as it is. */
        private static Object repeated(Object item) {
            if (item instanceof Map.Entry<?, ?> entry && entry.getKey() instanceof String key) {
                return new AbstractMap.SimpleEntry<>(key + "2", entry.getValue());
            }
            return item;
        }
    }

    public final class Variation {
        private final Place place;
        private final Object replacement;
        private final int rank;

        private Variation(Place place, Object replacement, int rank) {
            this.place = place;
            this.replacement = replacement;
            this.rank = rank;
        }

        /** Alters a copy of the call's values, which `copier` has made. */
        public void applyTo(Object[] values, Copier copier) throws ReflectiveOperationException {
            values[place.parameter] = replaced(values[place.parameter], place.steps, copier);
        }

        private Object replaced(Object value, List<Parts.Step> steps, Copier copier)
                throws ReflectiveOperationException {
            if (!steps.isEmpty()) {
                Object part = replaced(Parts.at(value, steps.get(0)), steps.subList(1, steps.size()), copier);
                Object altered = Parts.with(value, steps.get(0), part);
                if (asCaller && steps.get(0).field() != null && !Parts.isConstructible(altered)) {
                    throw new Unusable();
                }
                return altered;
            }
            if (replacement instanceof Selection selection) {
                return Parts.withItems(value, selection.of(Parts.items(value)));
            }
            return copier.copy(replacement);
        }
    }

    private final List<BigDecimal> numbers;
    private final List<String> strings;
    private final boolean asCaller;

    /** Both lists hold boundary values from the code. A caller can pass only objects that a constructor makes. */
    public Variations(List<BigDecimal> numbers, List<String> strings, boolean asCaller) {
        this.asCaller = asCaller;
        this.numbers = numbers;
        this.strings = strings;
    }

    /**
     * The most telling first: each value's best before any value's second best, and outer values before inner ones.
     * `borrowed` has, for each of the values, those that other calls had in its place.
     */
    public List<Variation> of(Object[] values, List<List<Object>> borrowed) {
        List<Place> places = placesIn(values);
        var marks = new ArrayList<>(numbers);
        for (Place place : places) {
            BigDecimal number = decimalOf(place.value);
            if (number != null) {
                marks.add(number);
            }
        }
        var variations = new ArrayList<Variation>();
        for (Place place : places) {
            List<Object> replacements = alternatives(place.value, marks);
            if (place.steps.isEmpty()) {
                int count = replacements.size();
                List<Object> tail = replacements.subList(Math.min(BORROWED_RANK, count), count);
                List<Object> mixed = alternate(borrowed.get(place.parameter), tail);
                tail.clear();
                replacements.addAll(mixed);
            }
            for (int rank = 0; rank < replacements.size(); rank++) {
                variations.add(new Variation(place, replacements.get(rank), rank + place.steps.size()));
            }
        }
        variations.sort(Comparator.comparingInt(variation -> variation.rank));
        return variations;
    }

    /** The variations that make a call simpler, the largest steps of each value first. */
    public List<Variation> reductionsOf(Object[] values) {
        var variations = new ArrayList<Variation>();
        for (Place place : placesIn(values)) {
            simpler(place.value).forEach(replacement -> variations.add(new Variation(place, replacement, 0)));
        }
        return variations;
    }

    private static List<Object> simpler(Object value) {
        var found = new ArrayList<Object>();
        BigDecimal number = decimalOf(value);
        if (value instanceof String text) {
            for (int size = text.length(); size > 0 && found.size() < MAX_PLACES; size /= 2) {
                for (int start = 0; start < text.length(); start += size) {
                    found.add(text.substring(0, start) + text.substring(Math.min(text.length(), start + size)));
                }
            }
        } else if (number != null) {
            for (BigDecimal less : List.of(BigDecimal.ZERO, BigDecimal.ONE, number.movePointLeft(1))) {
                found.add(convertedLike(value, less));
            }
        } else if (isCopied(value) && !Parts.items(value).isEmpty()) {
            found.addAll(List.of(Selection.NONE, Selection.FIRST, Selection.WITHOUT_LAST, Selection.WITHOUT_FIRST));
        }
        return found;
    }

    private List<Place> placesIn(Object[] values) {
        var places = new ArrayList<Place>();
        for (int at = 0; at < values.length; at++) {
            places.add(new Place(at, List.of(), values[at]));
        }
        for (int at = 0; at < places.size() && places.size() < MAX_PLACES; at++) {
            Place place = places.get(at);
            for (Parts.Step step : place.steps.size() < MAX_DEPTH ? stepsFrom(place.value) : List.<Parts.Step>of()) {
                var steps = new ArrayList<>(place.steps);
                steps.add(step);
                places.add(new Place(place.parameter, steps, Parts.at(place.value, step)));
            }
        }
        return places;
    }

    private List<Parts.Step> stepsFrom(Object value) {
        var steps = new ArrayList<Parts.Step>();
        if (!isCopied(value)) {
            return steps;
        }
        int count = Parts.items(value).size();
        for (int at = 0; at < count; at++) {
            if (at < (value instanceof Map ? FIRST_ENTRIES : FIRST_ITEMS) || at == count - 1) {
                steps.add(new Parts.Step(null, at));
            }
        }
        for (Field field : Shape.of(value).ownFields) {
            if (!field.isSynthetic() && (!asCaller || Parts.constructorOfFields(value) != null)) {
                steps.add(new Parts.Step(field, 0));
            }
        }
        return steps;
    }

    /** What a copy shares with its original must not be altered. */
    private static boolean isCopied(Object value) {
        Shape shape = value == null ? null : Shape.of(value);
        boolean hasParts = shape != null && (shape.form == Shape.Form.ARRAY || shape.form == Shape.Form.FIELDS);
        return hasParts && Shape.holding(shape.constants, value) == null;
    }

    private List<Object> alternatives(Object value, List<BigDecimal> marks) {
        var found = new LinkedHashSet<Object>();
        if (value instanceof Boolean truth) {
            found.add(!truth);
        } else if (value instanceof String text) {
            found.addAll(alternate(textsNear(text), asCaller ? editedTexts(text) : List.of()));
        } else if (value instanceof Character letter) {
            found.addAll(List.of((char) (letter + 1), (char) (letter - 1), ' ', Character.toUpperCase(letter)));
            strings.stream().filter(text -> text.length() == 1).forEach(text -> found.add(text.charAt(0)));
        } else if (decimalOf(value) != null) {
            numbersNear(decimalOf(value), marks).forEach(number -> found.add(convertedLike(value, number)));
        } else if (isCopied(value) && !Parts.items(value).isEmpty()) {
            return new ArrayList<>(List.of(Selection.values()));
        } else {
            return new ArrayList<>();
        }
        found.remove(value);
        found.remove(null);
        return new ArrayList<>(found);
    }

    private List<String> textsNear(String text) {
        int length = text.length();
        List<String> ordinary = List.of(
                "",
                text.substring(0, Math.max(0, length - 1)),
                text.substring(Math.min(1, length)),
                length == 0 ? "a" : text.substring(0, 1),
                text.toUpperCase(Locale.ROOT),
                text.toLowerCase(Locale.ROOT),
                " " + text + " ",
                text + text);
        return alternate(ordinary, strings);
    }

    /** With something put at an end, and with one word or sign dropped, doubled or replaced. */
    private List<String> editedTexts(String text) {
        var additions = new ArrayList<>(strings);
        additions.addAll(List.of(" ", "\n", "0", "\u00e9"));
        var atEnds = new ArrayList<String>();
        additions.forEach(addition -> atEnds.addAll(List.of(text + addition, addition + text)));
        List<MatchResult> pieces = PIECE.matcher(text).results().toList();
        var inside = new ArrayList<String>();
        for (int rank = 0; rank < MAX_PIECES; rank++) {
            for (int at = 0; at < pieces.size(); at += pieces.size() / MAX_PIECES + 1) {
                MatchResult piece = pieces.get(at);
                List<String> replacements = replacementsOf(piece.group());
                if (rank < replacements.size()) {
                    inside.add(text.substring(0, piece.start()) + replacements.get(rank) + text.substring(piece.end()));
                }
            }
        }
        return alternate(atEnds, inside);
    }

    private List<String> replacementsOf(String piece) {
        var replacements = new ArrayList<>(List.of("", piece + piece));
        if (piece.matches("\\d+") && piece.length() <= MAX_DIGITS) {
            numbersNear(new BigDecimal(piece), numbers).forEach(number -> replacements.add(number.toPlainString()));
        } else {
            String upper = piece.toUpperCase(Locale.ROOT);
            replacements.add(upper.equals(piece) ? piece.toLowerCase(Locale.ROOT) : upper);
            replacements.addAll(strings);
        }
        return replacements;
    }

    private static List<BigDecimal> numbersNear(BigDecimal value, List<BigDecimal> marks) {
        BigDecimal one = BigDecimal.ONE;
        var aroundMarks = new ArrayList<>(marks);
        for (BigDecimal mark : marks) {
            aroundMarks.add(mark.add(one));
            aroundMarks.add(mark.subtract(one));
        }
        List<BigDecimal> ordinary = List.of(
                value.add(one), value.subtract(one), BigDecimal.ZERO, one,
                value.negate(), one.add(one), value.add(value));
        return alternate(ordinary, aroundMarks);
    }

    /** Null for what is no finite number. */
    private static BigDecimal decimalOf(Object value) {
        boolean isNumber = value instanceof Number && Shape.of(value).form == Shape.Form.IMMUTABLE;
        return isNumber && Double.isFinite(((Number) value).doubleValue()) ? new BigDecimal(value.toString()) : null;
    }

    /** Null if the type cannot hold the number. */
    private static Object convertedLike(Object model, BigDecimal number) {
        BigInteger whole = number.setScale(0, RoundingMode.FLOOR).toBigInteger();
        if (model instanceof Double) {
            return number.doubleValue();
        } else if (model instanceof Float) {
            return number.floatValue();
        } else if (model instanceof BigDecimal) {
            return number;
        } else if (model instanceof BigInteger) {
            return whole;
        } else if (model instanceof Long && whole.bitLength() < Long.SIZE) {
            return whole.longValue();
        } else if (model instanceof Integer && whole.bitLength() < Integer.SIZE) {
            return whole.intValue();
        } else if (model instanceof Short && whole.bitLength() < Short.SIZE) {
            return whole.shortValue();
        } else if (model instanceof Byte && whole.bitLength() < Byte.SIZE) {
            return whole.byteValue();
        }
        return null;
    }

    private static <T> List<T> alternate(List<? extends T> first, List<? extends T> second) {
        var mixed = new ArrayList<T>();
        for (int at = 0; at < Math.max(first.size(), second.size()); at++) {
            if (at < first.size()) {
                mixed.add(first.get(at));
            }
            if (at < second.size()) {
                mixed.add(second.get(at));
            }
        }
        return mixed;
    }
}
