# Services on a real database, the other runners under Landlock, and containers.
e2e sandbox::full sandbox::services::full sandbox::links::full
REDGREEN_TEST_SANDBOXES=container e2e sandbox::{denials,exceptions,links::a_,mounts,variables} every_back_end nothing_outlives their_own_loopback
REDGREEN_TEST_SANDBOXES='bubblewrap:overlay bubblewrap:copy bubblewrap:elsewhere' e2e sandbox::denials

# The distribution's bubblewrap, which on Debian 12 and Ubuntu 24.04 has no overlays.
PATH="/usr/bin:$PATH" e2e sandbox::denials

if [ "$(id -u)" = 0 ]; then
  as_nobody='setpriv --reuid=65534 --regid=65534 --clear-groups env HOME=/nonexistent'
  cargo test --locked --test e2e --config "target.'cfg(unix)'.runner='$as_nobody'" -- sandbox::denials

  # Rootless Podman needs a home and a range of ids. Only these commands see that nobody has one.
  away=$(mktemp -d)
  trap 'rm -rf "$away"' EXIT
  echo nobody:200000:65536 >"$away/ids"
  cat >"$away/rootless" <<SCRIPT
mount --bind $away/ids /etc/subuid && mount --bind $away/ids /etc/subgid && cd / || exit
as_nobody() { ${as_nobody%=*}=$away XDG_RUNTIME_DIR=$away "\$@"; }
# This ends the process with which Podman keeps its user namespace.
trap 'as_nobody podman system migrate' EXIT
as_nobody "\$@"
SCRIPT
  chown -R 65534:65534 "$away"
  REDGREEN_TEST_SANDBOXES=container \
    cargo test --locked --test e2e --config "target.'cfg(unix)'.runner='unshare --mount bash $away/rootless'" -- sandbox::denials
fi

# Nothing is linked, so the C parts need no compiler for macOS.
export CC_aarch64_apple_darwin=true AR_aarch64_apple_darwin=true SDKROOT=/
PATH="$TOOLS/rust-macos/bin:$PATH" cargo check --quiet --locked --target aarch64-apple-darwin --target-dir target/macos
