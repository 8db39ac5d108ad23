# Node.js, the runners and package managers that the JavaScript tests drive, and the probe's linters.

# npm_install FOLDER PACKAGE...: installs into .tools/FOLDER/node_modules, again if the list has changed.
npm_install() {
  local prefix="$TOOLS/$1"
  shift
  [ "$(cat "$prefix/.complete" 2>/dev/null)" = "$*" ] && return
  rm -rf "$prefix"
  mkdir -p "$prefix"
  echo '{"private": true}' >"$prefix/package.json"
  (cd "$prefix" && PATH="$TOOLS/node26/bin:$PATH" npm install --silent --no-audit --no-fund --ignore-scripts "$@")
  echo "$*" >"$prefix/.complete"
}

conda_install node20 'nodejs=20'
conda_install node26 'nodejs=26'
npm_install js-jest30 jest@30 ts-jest@29 typescript@5 @types/jest@30 @babel/preset-react@7
npm_install js-vitest4 vitest@4 vite@7
npm_install js-mocha11 mocha@11 chai@4
npm_install js-typescript typescript@5 tsx@4 @types/node@20
npm_install js-managers pnpm@10 @yarnpkg/cli-dist@4
npm_install js-lint eslint@10 @eslint/js@10 globals@16 typescript@7 @types/node@26 prettier@3
if [ -n "$FULL" ]; then
  npm_install js-jest29 jest@29 ts-jest@29 typescript@5 @types/jest@29 @babel/preset-react@7
  # Real coding agents, and the official client of their protocol for tools.
  npm_install js-agents @google/gemini-cli@0.72 @anthropic-ai/claude-code@2.1 @modelcontextprotocol/client@2.6
  npm_install js-mocha5 mocha@5 chai@4
  npm_install js-mocha12 mocha@12 chai@4 tsx@4
  npm_install js-vitest5 vitest@5 vite@8
  npm_install js-coverage vitest@4 vite@7 @vitest/coverage-v8@4 c8@10 typescript@5
fi
