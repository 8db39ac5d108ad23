"""Records the calls that tests make of one function, and runs versions of the function on them.

    session      a request from start to end; all that a runner uses
    recorder     notices the calls, and takes snapshots: forks of the process at the moment of a call
    player       what a snapshot does: it runs every version on one input after another
    versions     turns a version's changes into edits, which `edits` puts into effect

Invariant: nothing here imports a test runner, and no version runs in the process that runs the tests.
"""
