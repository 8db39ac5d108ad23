// What a replay needs to know of a class in order to copy, compare and vary its objects.

package redgreen.values;

import java.lang.reflect.Constructor;
import java.lang.reflect.Field;
import java.lang.reflect.Modifier;
import java.lang.reflect.Proxy;
import java.lang.reflect.RecordComponent;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Set;
import redgreen.shared.Modules;

final class Shape {
    enum Form {
        /** It never changes and prints all that it is, so every version can share it. */
        IMMUTABLE,
        /** It is shared, and says nothing about a call: a logger, or a plain object that serves as a lock. */
        OPAQUE,
        ENUM,
        CLASS,
        ARRAY,
        LAMBDA,
        FIELDS,
        /** It stands for something outside the heap, such as a thread or an open file. */
        UNCOPYABLE
    }

    private static final Set<String> IMMUTABLE_TYPES = Set.of(
            "java.lang.String", "java.lang.Boolean", "java.lang.Character", "java.lang.Byte", "java.lang.Short",
            "java.lang.Integer", "java.lang.Long", "java.lang.Float", "java.lang.Double", "java.io.File",
            "java.net.URI", "java.net.URL", "java.net.InetAddress", "java.nio.ByteOrder", "java.nio.charset.Charset",
            "java.nio.file.Path", "java.util.Currency", "java.util.Locale", "java.util.UUID",
            "java.util.regex.Pattern", "java.lang.reflect.Member");
    private static final Set<String> OPAQUE_TYPES = Set.of(
            "java.util.logging.Logger", "java.lang.System$Logger", "org.slf4j.Logger",
            "org.apache.logging.log4j.Logger", "org.apache.commons.logging.Log");
    private static final Set<String> UNCOPYABLE_TYPES = Set.of(
            "java.lang.Thread", "java.lang.ThreadLocal", "java.lang.ClassLoader", "java.lang.Module",
            "java.lang.Process", "java.lang.ref.Reference", "java.lang.invoke.MethodHandle", "java.io.FileDescriptor",
            "java.net.Socket", "java.nio.MappedByteBuffer", "java.sql.Connection",
            "java.util.concurrent.ExecutorService", "java.util.stream.BaseStream");
    private static final String MOCK = "$MockitoMock$";
    private static final Set<String> ERROR_FIELDS = Set.of("detailMessage", "cause");
    private static final ClassValue<Shape> SHAPES = new ClassValue<>() {
        @Override
        protected Shape computeValue(Class<?> type) {
            return new Shape(type);
        }
    };

    final Form form;
    /** The class is the project's. */
    final boolean isOwn;
    /** A library's collection or map, or a subclass of one. Its items are read through its interface. */
    final boolean isContainer;
    /** The instance fields, those of superclasses first. */
    final List<Field> fields = new ArrayList<>();
    /** Those of them that the project has declared. */
    final List<Field> ownFields = new ArrayList<>();
    /** The static final fields near the class that may hold one of its objects. Empty if those can change. */
    final List<Field> constants = new ArrayList<>();
    private final Class<?> type;
    private Constructor<?> canonical;

    private Shape(Class<?> type) {
        this.type = type;
        form = formOf(type);
        isOwn = isOwn(type);
        Class<?> base = type;
        while (isOwn(base)) {
            base = base.getSuperclass();
        }
        boolean holdsItems =
                base != null && (Collection.class.isAssignableFrom(base) || Map.class.isAssignableFrom(base));
        isContainer = holdsItems && !Modifier.isAbstract(base.getModifiers());
        if (form == Form.FIELDS || form == Form.LAMBDA) {
            findFields();
        }
        if (form == Form.FIELDS && fields.stream().allMatch(field -> Modifier.isFinal(field.getModifiers()))) {
            for (Class<?> owner = type; owner != null; owner = owner.getSuperclass()) {
                constants.addAll(constantsIn(owner, type));
            }
            if (isOwn && type.getEnclosingClass() != null) {
                constants.addAll(constantsIn(type.getEnclosingClass(), type));
            }
        }
    }

    static Shape of(Object value) {
        return SHAPES.get(value.getClass());
    }

    static Shape ofClass(Class<?> type) {
        return SHAPES.get(type);
    }

    static boolean isOwn(Class<?> type) {
        return type != null && type.getClassLoader() instanceof ProjectLoader;
    }

    private static Form formOf(Class<?> type) {
        if (type.isArray()) {
            return Form.ARRAY;
        } else if (Enum.class.isAssignableFrom(type)) {
            return Form.ENUM;
        } else if (type == Class.class) {
            return Form.CLASS;
        } else if (type.isHidden()) {
            return Form.LAMBDA;
        } else if (Proxy.isProxyClass(type) || type.getName().contains(MOCK) || isA(type, UNCOPYABLE_TYPES)) {
            return Form.UNCOPYABLE;
        } else if (isOwn(type)) {
            return Form.FIELDS;
        } else if (type == Object.class || isA(type, OPAQUE_TYPES)) {
            return Form.OPAQUE;
        }
        boolean isValue = type.getName().startsWith("java.time.") || type.getName().startsWith("java.math.");
        boolean changes = Throwable.class.isAssignableFrom(type) || type.getName().endsWith("Builder");
        return (isValue && !changes) || isA(type, IMMUTABLE_TYPES) ? Form.IMMUTABLE : Form.FIELDS;
    }

    private static boolean isA(Class<?> type, Set<String> names) {
        return type != null
                && (names.contains(type.getName())
                        || isA(type.getSuperclass(), names)
                        || Arrays.stream(type.getInterfaces()).anyMatch(role -> isA(role, names)));
    }

    private void findFields() {
        for (Class<?> owner = type; owner != null; owner = owner.getSuperclass()) {
            var declared = new ArrayList<Field>();
            for (Field field : owner.getDeclaredFields()) {
                // Where an error was made is no part of its value.
                boolean isTrace = owner == Throwable.class && !ERROR_FIELDS.contains(field.getName());
                if (!Modifier.isStatic(field.getModifiers()) && !isTrace) {
                    declared.add(opened(field));
                }
            }
            fields.addAll(0, declared);
            ownFields.addAll(0, isOwn(owner) ? declared : List.of());
        }
    }

    /** The static final fields of `owner` that could hold an object of `type`. */
    static List<Field> constantsIn(Class<?> owner, Class<?> type) {
        var found = new ArrayList<Field>();
        for (Field field : owner.getDeclaredFields()) {
            boolean isConstant = Modifier.isStatic(field.getModifiers()) && Modifier.isFinal(field.getModifiers());
            if (isConstant && field.getType().isAssignableFrom(type)) {
                found.add(opened(field));
            }
        }
        return found;
    }

    static Field opened(Field field) {
        Modules.open(field.getDeclaringClass());
        field.setAccessible(true);
        return field;
    }

    static Object read(Field field, Object owner) {
        try {
            return field.get(owner);
        } catch (IllegalAccessException denied) {
            throw new Unusable();
        }
    }

    /** The one of the fields that holds this very object, or null. */
    static Field holding(List<Field> constants, Object value) {
        for (Field field : constants) {
            if (read(field, null) == value) {
                return field;
            }
        }
        return null;
    }

    /** Makes a record, whose fields cannot be set. */
    Object construct(Object[] components) throws ReflectiveOperationException {
        if (canonical == null) {
            var types = Arrays.stream(type.getRecordComponents()).map(RecordComponent::getType);
            Constructor<?> found = type.getDeclaredConstructor(types.toArray(Class<?>[]::new));
            found.setAccessible(true);
            canonical = found;
        }
        return canonical.newInstance(components);
    }
}
