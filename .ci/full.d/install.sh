# Installs the last commit from a git URL, then the wheel, the npm package and the archive made of that build. Each goes
# into a home folder of its own and fixes the example there. Then the last commit's hook, under the real pre-commit.
# REDGREEN_TEST_BINARY names a binary to pack instead, which leaves out the git URL and so the build.
EXAMPLE=$PWD/fixtures/pytest/one_slip
SLIP='price - tax'
FIX='price + tax'
venv_install pre-commit python3 pre-commit==4.7.0
away=$(mktemp -d)
trap 'rm -rf "$away"' EXIT
mkdir "$away"/{cargo,wheel,npm,archive,hook}
packages=$away/packages
system_path=$TOOLS/bin:$TOOLS/node26/bin:/usr/bin:/bin

# as_user COMMAND...: runs it in the example's copy in $home, with none of this shell's variables.
as_user() {
  [ -d "$home/project" ] || cp -R "$EXAMPLE" "$home/project"
  (cd "$home/project" &&
    env -i HOME="$home" PATH="$home/.local/bin:$system_path" VIRTUAL_ENV="$TOOLS/python" "$@")
}

fixes_the_example() {
  [ "$(as_user sh -c 'command -v redgreen')" = "$home/.local/bin/redgreen" ] || fail "${home##*/}: nothing is installed"
  as_user redgreen fix --json --apply >"$home/result.json" || fail "${home##*/}: $(cat "$home/result.json")"
  grep -qF "$FIX" "$home/project/shop/cart.py" || fail "${home##*/}: the example is not fixed"
  echo "${home##*/}: fixes the example"
}

binary=${REDGREEN_TEST_BINARY:-}
if [ -z "$binary" ]; then
  home=$away/cargo
  # Cargo keeps its own home, for the toolchain and the downloaded crates. It builds afresh, as it takes any earlier
  # build of a crate from git to be current.
  cargo install --quiet --locked --git "file://$PWD" --root "$home/.local" --target-dir "$away/target" redgreen
  fixes_the_example
  binary=$home/.local/bin/redgreen
fi
archive=$(scripts/package "$packages" "$binary")

home=$away/wheel
as_user "$TOOLS/python/bin/python" -m venv "$home/.local"
as_user pip install --quiet --no-index --find-links "$packages" redgreen
fixes_the_example

home=$away/npm
as_user npm install --global --prefix "$home/.local" --offline --ignore-scripts --no-audit "$packages"/*.npm.tgz
fixes_the_example

home=$away/archive
mkdir "$home/.local"
tar -xzf "$archive" -C "$home/.local" --strip-components 1
fixes_the_example

# configure_hook ARGS: the file lies outside the project, so that changing it is no change to judge.
configure_hook() {
  echo "repos: [{repo: 'file://$PWD', rev: '$(git rev-parse HEAD)', hooks: [{id: redgreen-verify, args: [$1]}]}]" >"$home/hooks.yaml"
}

# commit passes|stops TEXT ARGUMENT...: git must end so with these arguments, and the hook must say TEXT.
commit() {
  local expected=$1 text=$2 ending=passes said
  shift 2
  said=$(as_user git "$@" --message change 2>&1) || ending=stops
  [[ $ending = "$expected" && $said = *"$text"* ]] || fail "hook: expected '$text' and a commit that $expected: $said"
  echo "hook: $ending on '$text'"
}

home=$away/hook
cart=$home/project/shop/cart.py
as_user git init --quiet
as_user git config user.name Tester
as_user git config user.email tester@example.com
configure_hook ''
as_user "$TOOLS/pre-commit/bin/pre-commit" install --config "$home/hooks.yaml"
as_user git add .
commit passes 'first commit' commit
sed -i "s/$SLIP/$FIX/" "$cart"
commit stops 'not on PATH' commit --all
ln -s "$away/wheel/.local" "$home/.local"
commit passes verified: commit --all
commit passes 'no change is staged' commit --allow-empty

printf '\n\ndef double(price):\n    return 2 * price\n' >>"$home/project/shop/prices.py"
as_user git add shop/prices.py
# This edit breaks a test, and is no part of the commit until it is named.
sed -i "s/$FIX/$SLIP/" "$cart"
configure_hook --strict
commit stops untested: commit
configure_hook ''
commit passes untested: commit
commit stops rejected: commit shop/cart.py
commit stops rejected: --git-dir "$home/project/.git" --work-tree "$home/project" commit --all

"$TOOLS/actionlint/bin/actionlint" -shellcheck "$TOOLS/actionlint/bin/shellcheck" .github/workflows/*.yml
