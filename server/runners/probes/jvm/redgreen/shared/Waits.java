// How long the run has only waited for a processor, as redgreen sees from outside. Time limits leave that out.

package redgreen.shared;

import java.io.IOException;
import java.io.RandomAccessFile;
import java.io.UncheckedIOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Path;
import java.util.concurrent.TimeUnit;

public final class Waits {
    private static final int DIGITS = 15;

    private final RandomAccessFile file;

    public Waits(Path channel) throws IOException {
        file = new RandomAccessFile(channel.resolve("waited").toFile(), "r");
    }

    public synchronized long nanos() {
        var digits = new byte[DIGITS];
        try {
            file.seek(0);
            file.readFully(digits);
        } catch (IOException error) {
            throw new UncheckedIOException(error);
        }
        return TimeUnit.MILLISECONDS.toNanos(Long.parseLong(new String(digits, StandardCharsets.US_ASCII)));
    }
}
