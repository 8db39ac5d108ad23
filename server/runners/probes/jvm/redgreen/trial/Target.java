// The method or constructor that a replay records.

package redgreen.trial;

import java.lang.invoke.MethodType;
import java.lang.reflect.Constructor;
import java.lang.reflect.Executable;
import java.lang.reflect.Method;
import java.lang.reflect.Modifier;
import java.util.Iterator;
import java.util.List;
import java.util.StringJoiner;
import java.util.concurrent.Future;
import java.util.stream.BaseStream;
import redgreen.bytecode.ClassFile;
import redgreen.shared.Json;
import redgreen.values.Printer;

/** `overload` is its position among the `overloads` members of that name. A call's values start with the receiver. */
record Target(String owner, String name, String descriptor, int overload, int overloads, List<String> parameters) {
    private static final int MAX_CALL_TEXT = 300;
    /** A result of these types is awaited or drained, so a test could not compare the call with it. */
    private static final List<Class<?>> DEFERRED = List.of(Future.class, Iterator.class, BaseStream.class);

    record Written(String text, boolean isSource) {}

    static Target of(Json json) {
        return new Target(
                json.get("owner").text(),
                json.get("name").text(),
                json.get("descriptor").text(),
                (int) json.get("overload").number(),
                (int) json.get("overloads").number(),
                json.get("parameters").texts());
    }

    /** Its counterpart in a version of its class, where its signature may differ. Null if there is none. */
    ClassFile.Member in(ClassFile type) {
        List<ClassFile.Member> named = type.methodsNamed(name);
        for (ClassFile.Member method : named) {
            if (method.descriptor().equals(descriptor)) {
                return method;
            }
        }
        return named.size() == overloads ? named.get(overload) : null;
    }

    static Executable reflect(Class<?> type, ClassFile.Member member) throws NoSuchMethodException {
        var signature = MethodType.fromMethodDescriptorString(member.descriptor(), type.getClassLoader());
        Class<?>[] types = signature.parameterArray();
        Executable found = member.name().equals(ClassFile.CONSTRUCTOR)
                ? type.getDeclaredConstructor(types)
                : type.getDeclaredMethod(member.name(), types);
        found.setAccessible(true);
        return found;
    }

    /** The compiler may have put parameters of its own in front of those in the source. */
    String nameOf(int position, int values) {
        int own = position - (values - parameters.size());
        return own < 0 ? "this" : parameters.get(own);
    }

    Written write(Executable executable, Object[] values) {
        var printer = new Printer(MAX_CALL_TEXT);
        var arguments = new StringJoiner(", ", "(", ")");
        for (int at = Math.max(0, values.length - parameters.size()); at < values.length; at++) {
            arguments.add(printer.show(values[at]));
        }
        Class<?> type = executable.getDeclaringClass();
        if (executable instanceof Constructor) {
            return new Written(printer.finish("new " + type.getSimpleName() + arguments), false);
        }
        if (!Modifier.isStatic(executable.getModifiers())) {
            var own = new Printer(MAX_CALL_TEXT * 2 / 3);
            return new Written(printer.finish(own.finish(own.show(values[0])) + "." + name + arguments), false);
        }
        String text = printer.finish(type.getSimpleName() + "." + name + arguments);
        boolean isPrivate = Modifier.isPrivate(executable.getModifiers() | type.getModifiers());
        boolean isHidden = isPrivate || type.getCanonicalName() == null;
        boolean isClear = overloads == 1 || isExact(executable, values);
        Class<?> result = ((Method) executable).getReturnType();
        boolean isDeferred = DEFERRED.stream().anyMatch(kind -> kind.isAssignableFrom(result));
        return new Written(text, printer.isSource() && !isHidden && isClear && !isDeferred);
    }

    /** Whether the literals have the very types of the parameters, so that they choose no other overload. */
    private static boolean isExact(Executable executable, Object[] values) {
        Class<?>[] types = executable.getParameterTypes();
        for (int at = 0; at < types.length; at++) {
            boolean hasOwnLiteral = values[at] instanceof String || (types[at].isArray() && values[at] != null);
            if (!types[at].isPrimitive() && !(hasOwnLiteral && values[at].getClass() == types[at])) {
                return false;
            }
        }
        return true;
    }
}
