# The other sandboxes, a real database for the services, and what checks the macOS build.
if [ -n "$FULL" ]; then
  command -v podman >/dev/null || apt_install podman runc
  command -v newuidmap >/dev/null || apt_install uidmap
  [ -x /usr/bin/bwrap ] || apt_install bubblewrap
  conda_install postgresql postgresql
  venv_install python-pytest-django python3 pytest==9.2.0 pytest-django 'django>=5' 'psycopg[binary]'
  conda_install rust-macos --no-deps {rust,"rust-std-$(uname -m)-unknown-linux-gnu",rust-std-aarch64-apple-darwin}=1.96.0
fi
