// Reads and replaces the parts of a value: the items of an array, collection or map, and the project's own fields.

package redgreen.values;

import java.lang.reflect.Array;
import java.lang.reflect.Constructor;
import java.lang.reflect.Field;
import java.util.AbstractMap;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collection;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;

final class Parts {
    /** From a value to one of its fields or, without a field, to the item at a position. */
    record Step(Field field, int position) {}

    private Parts() {}

    /** Those of a map are its entries. Empty for what is no container. */
    static List<Object> items(Object value) {
        var items = new ArrayList<Object>();
        if (value.getClass().isArray()) {
            items.addAll(Printer.itemsOf(value));
        } else if (Shape.of(value).isContainer && value instanceof Map<?, ?> map) {
            map.forEach((key, item) -> items.add(new AbstractMap.SimpleEntry<>(key, item)));
        } else if (Shape.of(value).isContainer) {
            items.addAll((Collection<?>) value);
        }
        return items;
    }

    static Object at(Object owner, Step step) {
        if (step.field != null) {
            return Shape.read(step.field, owner);
        }
        Object item = items(owner).get(step.position);
        return owner instanceof Map ? ((Map.Entry<?, ?>) item).getValue() : item;
    }

    /** The owner itself if it can be altered, so that its aliases follow. */
    static Object with(Object owner, Step step, Object part) throws ReflectiveOperationException {
        if (step.field == null) {
            List<Object> items = items(owner);
            Object item = part;
            if (owner instanceof Map) {
                item = new AbstractMap.SimpleEntry<>(((Map.Entry<?, ?>) items.get(step.position)).getKey(), part);
            }
            items.set(step.position, item);
            return withItems(owner, items);
        }
        if (!owner.getClass().isRecord()) {
            step.field.set(owner, part);
            return owner;
        }
        Shape shape = Shape.of(owner);
        var components = shape.fields.stream().map(field -> field.equals(step.field) ? part : Shape.read(field, owner));
        return shape.construct(components.toArray());
    }

    /** The one whose parameters have the types of the object's fields, in their order. Null if there is none. */
    static Constructor<?> constructorOfFields(Object owner) {
        Class<?>[] types = Shape.of(owner).ownFields.stream().map(Field::getType).toArray(Class<?>[]::new);
        for (Constructor<?> constructor : owner.getClass().getDeclaredConstructors()) {
            if (Arrays.equals(constructor.getParameterTypes(), types) && constructor.trySetAccessible()) {
                return constructor;
            }
        }
        return null;
    }

    /** Whether that constructor makes this very object from its fields, so that a caller could have made it. */
    static boolean isConstructible(Object owner) throws ReflectiveOperationException {
        var fields = new ArrayList<Object>();
        for (Field field : Shape.of(owner).ownFields) {
            fields.add(Shape.read(field, owner));
        }
        Object made = constructorOfFields(owner).newInstance(fields.toArray());
        return Describer.forResult().describe(made).equals(Describer.forResult().describe(owner));
    }

    /** The container itself if it can be altered, and otherwise one that cannot either. */
    @SuppressWarnings("unchecked")
    static Object withItems(Object container, List<Object> items) {
        if (container.getClass().isArray()) {
            Object made = Array.newInstance(container.getClass().getComponentType(), items.size());
            for (int at = 0; at < items.size(); at++) {
                Array.set(made, at, items.get(at));
            }
            return made;
        }
        try {
            if (container instanceof Map) {
                return refilled((Map<Object, Object>) container, items);
            }
            ((Collection<Object>) container).clear();
            ((Collection<Object>) container).addAll(items);
            return container;
        } catch (UnsupportedOperationException fixed) {
            if (container instanceof Map) {
                return Collections.unmodifiableMap(refilled(new LinkedHashMap<>(), items));
            } else if (container instanceof Set) {
                return Collections.unmodifiableSet(new LinkedHashSet<>(items));
            }
            // The list of an array has a fixed length, but its items can be set.
            boolean isOfArray = container.getClass() == Arrays.asList().getClass();
            return isOfArray ? Arrays.asList(items.toArray()) : Collections.unmodifiableList(items);
        }
    }

    private static Map<Object, Object> refilled(Map<Object, Object> map, List<Object> entries) {
        map.clear();
        for (Object entry : entries) {
            map.put(((Map.Entry<?, ?>) entry).getKey(), ((Map.Entry<?, ?>) entry).getValue());
        }
        return map;
    }
}
