# Puts a kept build back: `unpack.sh ARCHIVE CHANNEL`, in the root of the tree.
set -e
tar -xf "$1" -C "$2"
cp -RPp "$2/built/outputs/." .
