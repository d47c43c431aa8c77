# Real projects for the seeded trial of the tree-sitter refactorings, each with the check that must keep passing.
export STOKER_TRIALS=$TOOLS/trials/projects
if [ ! -e "$TOOLS/trials/ready-1" ]; then
  rm -rf "$TOOLS/trials"
  mkdir -p "$STOKER_TRIALS"
  (
    cd "$TOOLS/trials" || exit

    cargo new --quiet --vcs none crates
    (cd crates && cargo add --quiet roxmltree@=0.20.0 && cargo vendor --quiet ../vendor)
    mv vendor/roxmltree projects/roxmltree.rs
    echo 'cargo check --quiet --offline --lib --message-format short' >projects/roxmltree.rs/trial-check

    python3 -m venv python
    python/bin/pip install --quiet pytest==8.3.3
    python/bin/pip download --quiet --no-deps --no-binary sqlparse sqlparse==0.5.1
    tar -xzf sqlparse-0.5.1.tar.gz
    mv sqlparse-0.5.1 projects/sqlparse.py
    echo "'$PWD/python/bin/python' -B -m pytest -qx --tb=short -p no:cacheprovider tests" >projects/sqlparse.py/trial-check

    npm install --silent --prefix node typescript@7.1.2 immer@10.1.1
    mkdir projects/immer.ts
    cp -r node/node_modules/immer/src projects/immer.ts/
    echo 'declare const process: {env: Record<string, string | undefined>}' >projects/immer.ts/src/env.d.ts
    echo '{"compilerOptions": {"strict": true, "noEmit": true, "target": "es2022", "module": "esnext", "moduleResolution": "bundler", "types": []}}' \
      >projects/immer.ts/tsconfig.json
    echo "'$PWD/node/node_modules/.bin/tsc' -p ." >projects/immer.ts/trial-check

    touch ready-1
  )
fi
