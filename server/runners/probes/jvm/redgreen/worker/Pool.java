// Keeps what the compiler knows of the JDK from one task to the next, by the means that jshell uses.
//
// Invariant: nothing from the class path or from an earlier candidate is kept. Those means are internal to the JDK, so
// where they fail the caller compiles in the ordinary way.

package redgreen.worker;

import com.sun.source.util.JavacTask;
import java.io.Writer;
import java.lang.reflect.Field;
import java.lang.reflect.InvocationHandler;
import java.lang.reflect.Method;
import java.lang.reflect.Proxy;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashSet;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import javax.tools.DiagnosticListener;
import javax.tools.JavaFileManager;
import javax.tools.JavaFileObject;

final class Pool {
    private static final int CONTEXTS = 3;
    /** The compiler never forgets a name or a constant, so it is replaced now and then. */
    private static final int MAX_USES = 1000;

    private final Set<String> jdkPackages = new HashSet<>();
    private Object pool;
    private int uses;

    Pool() {
        ModuleLayer.boot().modules().forEach(module -> jdkPackages.addAll(module.getPackages()));
    }

    /** After an exception the compiler's state is unknown, and is dropped. */
    void compile(
            JavaFileManager files, DiagnosticListener<JavaFileObject> listener, List<String> options,
            List<JavaFileObject> units) throws ReflectiveOperationException {
        Class<?> type = internal("api.JavacTaskPool");
        Object current =
                pool == null || ++uses % MAX_USES == 0 ? type.getConstructor(int.class).newInstance(CONTEXTS) : pool;
        pool = null;
        InvocationHandler work = (proxy, method, arguments) -> {
            Object context = method(internal("api.BasicJavacTask"), "getContext").invoke(arguments[0]);
            ((JavacTask) arguments[0]).generate();
            forgetClassPath(context);
            return null;
        };
        Class<?>[] role = {internal("api.JavacTaskPool$Worker")};
        Object worker = Proxy.newProxyInstance(Pool.class.getClassLoader(), role, work);
        method(type, "getTask").invoke(current, Writer.nullWriter(), files, listener, options, null, units, worker);
        pool = current;
    }

    private void forgetClassPath(Object context) throws ReflectiveOperationException {
        Object table = method(internal("code.Symtab"), "instance").invoke(null, context);
        Object finder = method(internal("code.ClassFinder"), "instance").invoke(null, context);
        Object completer = method(internal("code.ClassFinder"), "getCompleter").invoke(finder);
        Method packageOf = method(internal("code.Symbol"), "packge");
        Method flatName = method(internal("code.Symbol"), "flatName");
        Method remove = method(internal("code.Symtab"), "removeClass");
        Class<?> packageType = internal("code.Symbol$PackageSymbol");
        Field module = packageType.getField("modle");
        var classes = new ArrayList<Object>();
        ((Iterable<?>) method(internal("code.Symtab"), "getAllClasses").invoke(table)).forEach(classes::add);
        Map<Object, Boolean> forgotten = new IdentityHashMap<>();
        for (Object symbol : classes) {
            Object owner = packageOf.invoke(symbol);
            if (!forgotten.containsKey(owner)) {
                // Primitive types are filed under a package that belongs to no module.
                boolean forget = module.get(owner) != null && !jdkPackages.contains(flatName.invoke(owner).toString());
                forgotten.put(owner, forget);
                if (forget) {
                    packageType.getField("members_field").set(owner, null);
                    packageType.getField("completer").set(owner, completer);
                }
            }
            if (forgotten.get(owner)) {
                remove.invoke(table, module.get(owner), flatName.invoke(symbol));
            }
        }
    }

    private static Class<?> internal(String name) throws ClassNotFoundException {
        return Class.forName("com.sun.tools.javac." + name);
    }

    private static Method method(Class<?> type, String name) throws NoSuchMethodException {
        var named = Arrays.stream(type.getMethods()).filter(method -> method.getName().equals(name));
        return named.findFirst().orElseThrow(() -> new NoSuchMethodException(name));
    }
}
