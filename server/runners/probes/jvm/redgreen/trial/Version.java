// One version of the project in a class loader of its own, in which the recorded method can be called.
//
// Its static fields start as its classes set them, and not as a test may have left them.

package redgreen.trial;

import java.lang.invoke.MethodHandles;
import java.lang.reflect.Constructor;
import java.lang.reflect.Executable;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Method;
import java.lang.reflect.Modifier;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Future;
import java.util.function.UnaryOperator;
import java.util.stream.BaseStream;
import redgreen.bytecode.ClassFile;
import redgreen.values.Copier;

final class Version {
    private static final int MAX_ITEMS = 100;

    /** How a call has ended. Where it was drained, the value lists what an iterator gave, up to any error. */
    record End(Object value, Throwable error, boolean isDrained, boolean isAwaited) {}

    private final Project project;
    private final Target target;
    private final Map<String, byte[]> classes;
    private final UnaryOperator<byte[]> prepare;
    /** The method of the target's class that takes its place, or an empty name. */
    private final String standIn;
    private ClassLoader loader;
    Executable executable;

    /** `prepare` adds the guard and the fence to a class. */
    Version(Project project, Target target, Map<String, byte[]> classes, String standIn,
            UnaryOperator<byte[]> prepare) {
        this.project = project;
        this.target = target;
        this.classes = classes;
        this.standIn = standIn;
        this.prepare = prepare;
    }

    /** The same code with other static fields, and other hash codes for its enums. */
    Version twin() {
        return new Version(project, target, classes, standIn, prepare);
    }

    /** Initialises the target's class anew. */
    Version load() throws ReflectiveOperationException {
        byte[] prepared = bytesOf(target.owner());
        byte[] own = standIn.isEmpty() ? prepared : new ClassFile(prepared).withNamesSwapped(target.name(), standIn);
        ClassFile.Member member = target.in(new ClassFile(own));
        if (member == null) {
            throw new NoSuchMethodException(target.name());
        }
        loader = project.loader(classes.keySet(), name -> name.equals(target.owner()) ? own : bytesOf(name));
        Thread.currentThread().setContextClassLoader(loader);
        executable = Target.reflect(Class.forName(target.owner(), true, loader), member);
        return this;
    }

    private byte[] bytesOf(String name) {
        return prepare.apply(classes.containsKey(name) ? classes.get(name) : project.built(name));
    }

    boolean isVoid() {
        return executable instanceof Method method && method.getReturnType() == void.class;
    }

    /** A copy of a call's values, which were recorded in a method of `owner`. */
    Object[] adopt(Object[] values, Class<?> owner) throws ReflectiveOperationException {
        Thread.currentThread().setContextClassLoader(loader);
        return new Copier(loader).copyAll(values, owner);
    }

    /** Throws `Copier.Mismatch` if the values do not fit this version's signature. */
    End call(Object[] values) throws ReflectiveOperationException {
        var items = new ArrayList<Object>();
        Object value;
        try {
            value = invoke(values);
        } catch (InvocationTargetException thrown) {
            return new End(items, thrown.getCause(), false, false);
        } catch (IllegalArgumentException unfit) {
            throw new Copier.Mismatch();
        }
        if (executable instanceof Constructor) {
            return new End(value, null, false, false);
        }
        try {
            return settle(value, items);
        } catch (ExecutionException failed) {
            return new End(items, failed.getCause(), false, true);
        } catch (InterruptedException | RuntimeException | Error error) {
            return new End(items, error, false, false);
        }
    }

    private static End settle(Object given, List<Object> items) throws InterruptedException, ExecutionException {
        Object value = given instanceof Future<?> future ? future.get() : given;
        Object source = value instanceof BaseStream<?, ?> stream ? stream.iterator() : value;
        if (!(source instanceof Iterator<?> iterator)) {
            return new End(value, null, false, given instanceof Future);
        }
        while (items.size() < MAX_ITEMS && iterator.hasNext()) {
            items.add(iterator.next());
        }
        return new End(items, null, true, false);
    }

    private Object invoke(Object[] values) throws ReflectiveOperationException {
        if (executable instanceof Constructor<?> constructor) {
            return constructor.newInstance(values);
        }
        Method method = (Method) executable;
        if (Modifier.isStatic(method.getModifiers())) {
            return method.invoke(null, values);
        }
        if (values.length != method.getParameterCount() + 1) {
            throw new Copier.Mismatch();
        }
        Class<?> owner = method.getDeclaringClass();
        if (values[0].getClass() == owner) {
            return method.invoke(values[0], Arrays.copyOfRange(values, 1, values.length));
        }
        // Reflection would call a subclass's method in its place.
        var handle = MethodHandles.privateLookupIn(owner, MethodHandles.lookup()).unreflectSpecial(method, owner);
        try {
            return handle.asFixedArity().invokeWithArguments(values);
        } catch (Throwable thrown) {
            throw new InvocationTargetException(thrown);
        }
    }

    /** Whether a `throw` or `assert` in the project's code has made the error. */
    boolean raised(Throwable error) {
        StackTraceElement[] stack = error.getStackTrace();
        String maker = stack.length == 0 ? error.getClass().getName() : stack[0].getClassName();
        return (classes.containsKey(maker) || project.files.containsKey(maker)) && Fence.isDeliberate(error);
    }
}
