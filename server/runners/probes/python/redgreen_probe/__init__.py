"""The pytest probe. It speaks the protocol of docs/runners.md, on Python 3.9 and pytest 7.0 and all that came after."""
