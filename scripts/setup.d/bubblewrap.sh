# Overlays need bubblewrap 0.11, which is newer than most distributions have.
if ! bwrap --help 2>&1 | grep -q -- --overlay; then
  conda_install bubblewrap 'bubblewrap>=0.11'
  ln -sf "$TOOLS/bubblewrap/bin/bwrap" "$TOOLS/bin/bwrap"
fi
