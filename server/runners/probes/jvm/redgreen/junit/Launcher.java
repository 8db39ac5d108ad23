// Runs a class's tests without a build tool. The results come through the hooks, as in a cold run.

package redgreen.junit;

import java.lang.reflect.Array;
import java.lang.reflect.Method;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;

public final class Launcher {
    private static final String PLATFORM = "org.junit.platform.";

    private final boolean usesPlatform;
    private Object launcher;

    public Launcher(boolean usesPlatform) {
        this.usesPlatform = usesPlatform;
    }

    /** Runs at least the named methods of each class; an empty name stands for all of them. */
    public void run(Map<Class<?>, Set<String>> tests) throws ReflectiveOperationException {
        if (!usesPlatform) {
            for (Class<?> type : tests.keySet()) {
                Object request =
                        Reflect.call(Class.forName("org.junit.runner.Request", true, loader()), "aClass", type);
                Class<?> notifier = Class.forName("org.junit.runner.notification.RunNotifier", true, loader());
                Reflect.call(Reflect.call(request, "getRunner"), "run", notifier.getConstructor().newInstance());
            }
            return;
        }
        var selectors = new ArrayList<Object>();
        for (var entry : tests.entrySet()) {
            for (String name : entry.getValue()) {
                selectors.add(selector(entry.getKey(), name));
            }
        }
        Object builder = Reflect.call(type("launcher.core.LauncherDiscoveryRequestBuilder"), "request");
        Object request = Reflect.call(Reflect.call(builder, "selectors", selectors), "build");
        launcher = launcher != null ? launcher : Reflect.call(type("launcher.core.LauncherFactory"), "create");
        Reflect.call(launcher, "execute", request, Array.newInstance(type("launcher.TestExecutionListener"), 0));
    }

    /** Finding one method is much quicker than finding all of a large class. */
    private static Object selector(Class<?> type, String name) throws ClassNotFoundException {
        Class<?> selectors = type("engine.discovery.DiscoverySelectors");
        var methods = new ArrayList<Method>(List.of(type.getDeclaredMethods()));
        methods.removeIf(method -> !method.getName().equals(name) || method.getAnnotations().length == 0);
        return methods.size() == 1
                ? Reflect.call(selectors, "selectMethod", type, methods.get(0))
                : Reflect.call(selectors, "selectClass", type);
    }

    private static Class<?> type(String name) throws ClassNotFoundException {
        return Class.forName(PLATFORM + name, true, loader());
    }

    private static ClassLoader loader() {
        return ClassLoader.getSystemClassLoader();
    }
}
