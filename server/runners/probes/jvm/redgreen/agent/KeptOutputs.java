// Copies what the build has made for a test JVM, so that a worker or a repeat needs no build of its own.
//
// Invariant: a folder is copied once, before the first test that has it on its class path. So nothing that this test
// or a later one writes is in the copy.

package redgreen.agent;

import static java.nio.file.LinkOption.NOFOLLOW_LINKS;
import static java.nio.file.StandardCopyOption.COPY_ATTRIBUTES;
import static java.nio.file.StandardOpenOption.CREATE;
import static java.nio.file.StandardOpenOption.WRITE;

import java.io.IOException;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.List;

final class KeptOutputs {
    private KeptOutputs() {}

    static void copy(Path root, List<Path> classPath, Path folder) throws IOException {
        Path copies = Files.createDirectories(folder.resolve("outputs"));
        // Forks start side by side.
        try (var lock = FileChannel.open(folder.resolve("lock"), CREATE, WRITE)) {
            lock.lock();
            for (Path entry : classPath) {
                if (entry.startsWith(root) && !entry.equals(root)) {
                    // A module's jar is made after its own tests, and so is new to a folder that has been copied.
                    for (Path part : List.of(outputFolder(root, entry), entry)) {
                        copyIfNew(part, copies.resolve(root.relativize(part)));
                    }
                }
            }
        }
    }

    /** Tests may read other files there. */
    private static Path outputFolder(Path root, Path entry) {
        for (Path folder = entry; !folder.equals(root); folder = folder.getParent()) {
            if (folder.endsWith("target") || folder.endsWith("build")) {
                return folder;
            }
        }
        return entry;
    }

    private static void copyIfNew(Path from, Path to) throws IOException {
        if (Files.exists(to, NOFOLLOW_LINKS)) {
            return;
        }
        try {
            if (Files.isDirectory(from, NOFOLLOW_LINKS)) {
                Files.createDirectories(to);
                try (var listing = Files.newDirectoryStream(from)) {
                    for (Path child : listing) {
                        copyIfNew(child, to.resolve(child.getFileName()));
                    }
                }
            } else if (Files.isRegularFile(from, NOFOLLOW_LINKS) || Files.isSymbolicLink(from)) {
                Files.createDirectories(to.getParent());
                Files.copy(from, to, NOFOLLOW_LINKS, COPY_ATTRIBUTES);
            }
        } catch (NoSuchFileException temporary) {
            // The build tool is still at work.
        }
    }
}
