// Opens named modules to the probe, and to nothing else.

package redgreen.shared;

import java.lang.instrument.Instrumentation;
import java.util.Map;
import java.util.Set;

public final class Modules {
    private static Instrumentation instrumentation;

    private Modules() {}

    public static void openWith(Instrumentation granted) {
        instrumentation = granted;
    }

    /** Lets the probe reach the private members of a class. */
    public static void open(Class<?> type) {
        Module own = Modules.class.getModule();
        if (!type.getModule().isOpen(type.getPackageName(), own)) {
            var opens = Map.of(type.getPackageName(), Set.of(own));
            instrumentation.redefineModule(type.getModule(), Set.of(), Map.of(), opens, Set.of(), Map.of());
        }
    }
}
