// The probe's entry in a test JVM: `-javaagent:probe.jar=CHANNEL` for a cold run, and no argument on a worker.

package redgreen.agent;

import java.io.IOException;
import java.lang.instrument.ClassFileTransformer;
import java.lang.instrument.Instrumentation;
import java.nio.file.Path;
import java.security.ProtectionDomain;
import redgreen.junit.Hooks;
import redgreen.shared.Modules;

public final class Agent implements ClassFileTransformer {
    private final ColdRun run;

    private Agent(ColdRun run) {
        this.run = run;
    }

    public static void premain(String channel, Instrumentation instrumentation) throws IOException {
        // Java takes this from the password file, and that folder is hidden.
        System.setProperty("user.home", System.getenv().getOrDefault("HOME", System.getProperty("user.home")));
        Modules.openWith(instrumentation);
        ColdRun run = channel == null ? null : new ColdRun(Path.of(channel));
        if (run != null) {
            Hooks.listen(run);
        }
        instrumentation.addTransformer(new Agent(run));
    }

    @Override
    public byte[] transform(
            ClassLoader loader, String name, Class<?> redefined, ProtectionDomain domain, byte[] bytes) {
        if (loader == null || name == null || redefined != null) {
            return null;
        }
        if (run != null && name.equals("org/testng/TestRunner")) {
            run.problem(Hooks.unsupported("TestNG"));
        }
        byte[] measured = run == null ? null : run.classes().load(name, domain, bytes);
        byte[] hooked = Hooks.install(name, measured == null ? bytes : measured);
        return hooked == null ? measured : hooked;
    }
}
