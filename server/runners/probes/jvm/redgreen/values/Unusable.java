package redgreen.values;

/** A value cannot be copied or compared. */
public final class Unusable extends RuntimeException {
    private static final long serialVersionUID = 1;

    public Unusable() {
        super(null, null, false, false);
    }
}
