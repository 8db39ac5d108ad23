// Makes a deep copy whose objects belong to the classes of a given loader. What was one object is still one.
//
// Invariant: objects are copied field by field. Of the project's code only a record's constructor runs, and what a
// hash table asks of its keys.

package redgreen.values;

import java.lang.invoke.MethodHandles;
import java.lang.reflect.Array;
import java.lang.reflect.Field;
import java.lang.reflect.InvocationHandler;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Method;
import java.lang.reflect.Proxy;
import java.util.AbstractMap;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.Hashtable;
import java.util.IdentityHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;

public final class Copier {
    /** A class of the target loader has other fields than its counterpart, so no object can be carried over. */
    public static final class Mismatch extends RuntimeException {
        private static final long serialVersionUID = 1;
    }

    private static final Object UNSAFE;
    private static final Method ALLOCATE;

    static {
        try {
            Class<?> type = Class.forName("sun.misc.Unsafe");
            UNSAFE = Shape.opened(type.getDeclaredField("theUnsafe")).get(null);
            ALLOCATE = type.getMethod("allocateInstance", Class.class);
        } catch (ReflectiveOperationException missing) {
            throw new IllegalStateException(missing);
        }
    }

    private final ClassLoader target;
    private final Map<Object, Object> copies = new IdentityHashMap<>();
    /** The project's classes that have been met. Their constants may hold lambdas and sentinels. */
    private final Set<Class<?>> met = new LinkedHashSet<>();

    public Copier(ClassLoader target) {
        this.target = target;
    }

    /** The values are the receiver and arguments of a method of `owner`. */
    public Object[] copyAll(Object[] values, Class<?> owner) throws ReflectiveOperationException {
        met.add(owner);
        var made = new Object[values.length];
        for (int at = 0; at < values.length; at++) {
            made[at] = copy(values[at]);
        }
        return made;
    }

    Object copy(Object value) throws ReflectiveOperationException {
        if (value == null) {
            return null;
        }
        Shape shape = Shape.of(value);
        if (shape.form == Shape.Form.IMMUTABLE) {
            return value;
        }
        Object made = copies.get(value);
        if (made == null) {
            made = switch (shape.form) {
                case ENUM -> copyEnum((Enum<?>) value);
                case CLASS -> counterpart((Class<?>) value);
                case ARRAY -> copyArray(value);
                case OPAQUE, LAMBDA -> copyShared(value, shape);
                case FIELDS -> copyObject(value, shape);
                default -> throw new Unusable();
            };
            copies.put(value, made);
        }
        return made;
    }

    private Class<?> counterpart(Class<?> type) throws ClassNotFoundException {
        if (!Shape.isOwn(type)) {
            return type;
        }
        met.add(type);
        return type.getClassLoader() == target ? type : Class.forName(type.getName(), false, target);
    }

    private Object copyEnum(Enum<?> value) throws ReflectiveOperationException {
        Class<?> type = counterpart(value.getDeclaringClass());
        return type == value.getDeclaringClass() ? value : constant(type, value.name());
    }

    private static Object constant(Class<?> owner, String name) throws ReflectiveOperationException {
        return Shape.opened(owner.getDeclaredField(name)).get(null);
    }

    private Object copyArray(Object value) throws ReflectiveOperationException {
        int length = Array.getLength(value);
        Object made = Array.newInstance(counterpart(value.getClass().getComponentType()), length);
        copies.put(value, made);
        if (value instanceof Object[] items) {
            for (int at = 0; at < length; at++) {
                ((Object[]) made)[at] = copy(items[at]);
            }
        } else {
            System.arraycopy(value, 0, made, 0, length);
        }
        return made;
    }

    /** Whether a constant of the class that has made a lambda holds it, so that each loader has its own. */
    public static boolean isConstant(Object lambda) {
        Class<?> host = hostOf(lambda);
        return host != null && Shape.holding(Shape.constantsIn(host, lambda.getClass()), lambda) != null;
    }

    /** The project's class whose code has made a lambda, or null. */
    public static Class<?> hostOf(Object lambda) {
        Class<?> type = lambda.getClass();
        int end = type.getName().indexOf("$$Lambda");
        if (!Shape.isOwn(type) || end < 0) {
            return null;
        }
        try {
            return Class.forName(type.getName().substring(0, end), false, type.getClassLoader());
        } catch (ClassNotFoundException generated) {
            return null;
        }
    }

    private Object copyShared(Object value, Shape shape) throws ReflectiveOperationException {
        if (isConstant(value)) {
            met.add(hostOf(value));
        }
        for (Class<?> owner : List.copyOf(met)) {
            Field field = Shape.holding(Shape.constantsIn(owner, value.getClass()), value);
            if (field != null) {
                return constant(counterpart(owner), field.getName());
            }
        }
        ClassLoader home = shape.form == Shape.Form.LAMBDA ? homeOf(value) : null;
        return home == null || home == target ? value : forwarder(value, home);
    }

    /** The project's loader whose code a lambda runs, or null. One that has captured state cannot be shared. */
    private static ClassLoader homeOf(Object lambda) {
        Shape shape = Shape.of(lambda);
        ClassLoader home = shape.isOwn ? lambda.getClass().getClassLoader() : null;
        for (Field field : shape.fields) {
            Object captured = Shape.read(field, lambda);
            Shape.Form form = captured == null ? Shape.Form.IMMUTABLE : Shape.of(captured).form;
            if (form == Shape.Form.LAMBDA) {
                ClassLoader inner = homeOf(captured);
                home = home == null ? inner : home;
            } else if (form != Shape.Form.IMMUTABLE && form != Shape.Form.ENUM) {
                throw new Unusable();
            }
        }
        return home;
    }

    /** A lambda has no class that another loader could find, so it stays where it is, and the values travel. */
    private Object forwarder(Object lambda, ClassLoader home) throws ClassNotFoundException {
        var roles = new ArrayList<Class<?>>();
        for (Class<?> role : lambda.getClass().getInterfaces()) {
            roles.add(counterpart(role));
        }
        return Proxy.newProxyInstance(target, roles.toArray(Class<?>[]::new), (proxy, method, given) -> {
            if (method.isDefault()) {
                return callDefault(proxy, method, given);
            }
            var there = new Copier(home);
            Class<?>[] types = method.getParameterTypes();
            var arguments = new Object[types.length];
            for (int at = 0; at < types.length; at++) {
                types[at] = there.counterpart(types[at]);
                arguments[at] = carry(given[at], home);
            }
            Method original = there.counterpart(method.getDeclaringClass()).getMethod(method.getName(), types);
            original.trySetAccessible();
            try {
                return carry(original.invoke(lambda, arguments), target);
            } catch (InvocationTargetException thrown) {
                throw (Throwable) carry(thrown.getCause(), target);
            }
        });
    }

    /** The probe may not call a method of an interface that the project keeps to its package. */
    private static Object callDefault(Object proxy, Method method, Object[] arguments) throws Throwable {
        Class<?> role = method.getDeclaringClass();
        if (!Shape.isOwn(role)) {
            return InvocationHandler.invokeDefault(proxy, method, arguments);
        }
        var handle = MethodHandles.privateLookupIn(role, MethodHandles.lookup()).unreflectSpecial(method, role);
        return handle.asFixedArity().bindTo(proxy).invokeWithArguments(arguments);
    }

    /** The value itself, unless it holds something of the project's. */
    private static Object carry(Object value, ClassLoader loader) throws ReflectiveOperationException {
        var copier = new Copier(loader);
        Object made = copier.copy(value);
        return copier.met.isEmpty() ? value : made;
    }

    private Object copyObject(Object value, Shape shape) throws ReflectiveOperationException {
        Class<?> type = counterpart(value.getClass());
        // Code tells such an object apart by identity.
        Field constant = Shape.holding(shape.constants, value);
        if (constant != null) {
            return constant(counterpart(constant.getDeclaringClass()), constant.getName());
        }
        if (!shape.isOwn && shape.fields.isEmpty()) {
            return value;
        }
        Shape other = Shape.ofClass(type);
        checkAlike(shape, other);
        if (type.isRecord()) {
            var components = new Object[shape.fields.size()];
            for (int at = 0; at < components.length; at++) {
                components[at] = copy(shape.fields.get(at).get(value));
            }
            return other.construct(components);
        }
        Object made = ALLOCATE.invoke(UNSAFE, type);
        copies.put(value, made);
        for (int at = 0; at < shape.fields.size(); at++) {
            other.fields.get(at).set(made, copy(shape.fields.get(at).get(value)));
        }
        return shape.isContainer ? rehashed(made) : made;
    }

    private static void checkAlike(Shape shape, Shape other) {
        if (shape == other) {
            return;
        }
        if (shape.fields.size() != other.fields.size()) {
            throw new Mismatch();
        }
        for (int at = 0; at < shape.fields.size(); at++) {
            Field field = shape.fields.get(at);
            Field twin = other.fields.get(at);
            boolean hasSameType = field.getType().getName().equals(twin.getType().getName());
            if (!field.getName().equals(twin.getName()) || !hasSameType) {
                throw new Mismatch();
            }
        }
    }

    /** The copy of a key may have another hash code. The JDK's other hash sets each wrap one of these maps. */
    @SuppressWarnings("unchecked")
    private static Object rehashed(Object container) {
        boolean isFixed = container.getClass().getName().startsWith("java.util.ImmutableCollections$");
        if (isFixed && container instanceof Set<?> set) {
            return Set.of(set.toArray());
        }
        boolean isHashed = container instanceof HashMap || container instanceof Hashtable
                || container instanceof ConcurrentHashMap || container instanceof IdentityHashMap;
        if (!(container instanceof Map) || !(isHashed || isFixed)) {
            return container;
        }
        var map = (Map<Object, Object>) container;
        var entries = new ArrayList<Map.Entry<Object, Object>>();
        boolean keysAreShared = true;
        for (var entry : map.entrySet()) {
            entries.add(new AbstractMap.SimpleEntry<>(entry));
            keysAreShared &= entry.getKey() == null || Shape.of(entry.getKey()).form == Shape.Form.IMMUTABLE;
        }
        if (keysAreShared) {
            return map;
        }
        if (isFixed) {
            return Map.ofEntries(entries.toArray(Map.Entry[]::new));
        }
        map.clear();
        entries.forEach(entry -> map.put(entry.getKey(), entry.getValue()));
        return map;
    }
}
