// Calls into JUnit by name, so that the probe compiles without it and fits whichever version a project has.

package redgreen.junit;

import java.lang.reflect.Field;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Method;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import redgreen.shared.Modules;

public final class Reflect {
    private static final Map<List<Object>, Method> METHODS = new ConcurrentHashMap<>();

    private Reflect() {}

    /** A class as the target calls a static method. */
    static Object call(Object target, String name, Object... arguments) {
        Class<?> type = target instanceof Class<?> owner ? owner : target.getClass();
        try {
            Method method = METHODS.computeIfAbsent(List.of(type, name), key -> find(type, name, arguments));
            return method.invoke(target, arguments);
        } catch (InvocationTargetException thrown) {
            if (thrown.getCause() instanceof Error error) {
                throw error;
            }
            throw thrown.getCause() instanceof RuntimeException error ? error : new IllegalStateException(thrown);
        } catch (IllegalAccessException denied) {
            throw new IllegalStateException(denied);
        }
    }

    private static Method find(Class<?> type, String name, Object[] arguments) {
        var candidates = new ArrayList<>(List.of(type.getMethods()));
        for (Class<?> owner = type; owner != null; owner = owner.getSuperclass()) {
            candidates.addAll(List.of(owner.getDeclaredMethods()));
        }
        for (Method method : candidates) {
            boolean fits = method.getName().equals(name) && method.getParameterCount() == arguments.length;
            for (int at = 0; fits && at < arguments.length; at++) {
                fits = method.getParameterTypes()[at].isInstance(arguments[at]);
            }
            if (fits) {
                open(method.getDeclaringClass());
                // The methods of the JDK's own types are public already, and cannot be opened.
                method.trySetAccessible();
                return method;
            }
        }
        throw new IllegalStateException(type.getName() + " has no method " + name);
    }

    static List<Object> list(Object target, String name) {
        var items = new ArrayList<Object>();
        ((Iterable<?>) call(target, name)).forEach(items::add);
        return items;
    }

    /** The field with the first of these names that this version has. */
    static Field field(Object target, String... names) throws NoSuchFieldException {
        for (Class<?> owner = target.getClass(); owner != null; owner = owner.getSuperclass()) {
            for (Field field : owner.getDeclaredFields()) {
                if (owner.getName().startsWith("org.junit.") && List.of(names).contains(field.getName())) {
                    open(owner);
                    field.setAccessible(true);
                    return field;
                }
            }
        }
        throw new NoSuchFieldException(target.getClass().getName() + "." + names[0]);
    }

    /** JUnit may be on the module path. */
    private static void open(Class<?> type) {
        if (!type.getName().startsWith("java.")) {
            Modules.open(type);
        }
    }
}
