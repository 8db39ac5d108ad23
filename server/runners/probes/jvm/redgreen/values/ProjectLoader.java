package redgreen.values;

/** Marks a class loader that has its own copy of each of the project's classes. */
public interface ProjectLoader {}
