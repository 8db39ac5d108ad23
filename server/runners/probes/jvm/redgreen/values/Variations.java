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

public final class Variations {
    private static final int MAX_DEPTH = 3;
    private static final int MAX_PLACES = 200;
    /** The entries of a map each have a meaning of their own, while the items of a list are alike. */
    private static final int FIRST_ENTRIES = 8;
    private static final int FIRST_ITEMS = 2;
    /** Where among a parameter's own variations the values from other calls come in. */
    private static final int BORROWED_RANK = 3;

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

    public static final class Variation {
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
                return Parts.with(value, steps.get(0), part);
            }
            if (replacement instanceof Selection selection) {
                return Parts.withItems(value, selection.of(Parts.items(value)));
            }
            return copier.copy(replacement);
        }
    }

    private final List<BigDecimal> numbers;
    private final List<String> strings;

    /** Both are boundary values from the code. */
    public Variations(List<BigDecimal> numbers, List<String> strings) {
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

    private static List<Place> placesIn(Object[] values) {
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

    private static List<Parts.Step> stepsFrom(Object value) {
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
            if (!field.isSynthetic()) {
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
            found.addAll(textsNear(text));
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
