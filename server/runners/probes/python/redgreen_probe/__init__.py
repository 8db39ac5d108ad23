"""The Python probe. It speaks the protocol of docs/dev/runners.md, from Python 3.9 and pytest 7.0 on."""
