// Prepares a request's `replay` for each test JVM that has some of its tests, and puts their answers together.

package redgreen.worker;

import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import redgreen.shared.Json;

final class Replays {
    private final TestModules modules;
    private final Json request;
    private final List<Json> inputs = new ArrayList<>();
    /** Null until a test JVM has answered. */
    private List<String> statuses;

    Replays(TestModules modules, Json request) {
        this.modules = modules;
        this.request = request;
    }

    /** Null if the module does not have the method. It gets an even share with the `modulesLeft`, itself included. */
    Map<String, Object> prepare(TestModule module, int modulesLeft) {
        String file = request.get("file").text();
        if (!file.endsWith(".java") || !module.outputs().has(file)) {
            return null;
        }
        Compiler compiler = module.compiler();
        String name = request.get("name").text();
        var declaration = Declaration.find(compiler.parsed(file), name, request.get("line").number());
        Map<String, Object> target = declaration == null ? null : declaration.target(compiler.built(file));
        if (target == null) {
            return null;
        }
        var versions = new ArrayList<Map<String, String>>();
        request.get("versions").items().forEach(changes -> versions.add(modules.textsOf(changes)));
        var options = new Versions(compiler, file, modules.sources.text(file), declaration).compile(versions);
        options.putAll(Json.object(
                "target", target,
                "numbers", request.get("numbers"),
                "strings", request.get("strings"),
                "inputs", (request.get("inputs").number() - inputs.size() + modulesLeft - 1) / modulesLeft,
                "time_ms", request.get("time_ms").number() / modulesLeft,
                "call_ms", request.get("call_ms"),
                "as_caller", request.get("as_caller")));
        return options;
    }

    void add(Json answer) {
        if (answer.isNull()) {
            return;
        }
        List<String> own = answer.get("versions").texts();
        for (int number = 0; statuses != null && number < own.size(); number++) {
            own.set(number, statuses.get(number).equals("ok") ? own.get(number) : statuses.get(number));
        }
        statuses = own;
        inputs.addAll(answer.get("inputs").items());
    }

    Map<String, Object> reply() {
        if (statuses == null) {
            statuses = Collections.nCopies(request.get("versions").items().size(), "unsupported");
        }
        var entries = new ArrayList<Object>();
        inputs.stream().filter(input -> !input.get("varied").isTrue()).forEach(entries::add);
        inputs.stream().filter(input -> input.get("varied").isTrue()).forEach(entries::add);
        return Json.object("versions", statuses, "inputs", entries);
    }
}
