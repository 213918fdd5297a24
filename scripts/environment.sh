# Sourced by the other scripts. `prepare [EXTRAS]` makes .venv and installs the project into it,
# again whenever the dependencies change.
ROOT=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
VENV=$ROOT/.venv

prepare() {
    local extras=${1:-} python=${PYTHON:-python3}
    local stamp=$VENV/.installed-${extras:-base} wanted
    wanted=$(cat "$ROOT/pyproject.toml" "$ROOT/constraints.txt" | cksum)
    [ "$(cat "$stamp" 2>/dev/null)" = "$wanted" ] && return
    if [ ! -x "$VENV/bin/pip" ]; then
        "$python" -c 'import sys; sys.exit(sys.version_info < (3, 11))' || {
            echo "peerbench-chain needs Python 3.11 or later. Set PYTHON to one." >&2
            exit 2
        }
        "$python" -m venv "$VENV" >&2
    fi
    echo "Installing dependencies into .venv (once)..." >&2
    "$VENV/bin/pip" install --quiet --disable-pip-version-check \
        --constraint "$ROOT/constraints.txt" --editable "$ROOT${extras:+[$extras]}" >&2
    echo "$wanted" >"$stamp"
}
