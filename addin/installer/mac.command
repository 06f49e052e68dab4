#!/bin/bash
# Sets Causal Engine up on a Mac, from the copy of the project that this file is in. Double-click it.
#
# It needs the network, but neither Homebrew, a Python nor an administrator. Running it again
# upgrades: the new Python is made beside the old, and Excel is pointed at it only if it works.
# With --uninstall it removes all that it made. Workbooks stay.
set -euo pipefail

project=$(cd "$(dirname "$0")/../.." && pwd)
# No space in this path, which conda-forge's packages do not all survive.
home=$HOME/.causal-engine
shortcuts="$HOME/Applications/Causal Engine"
micromamba_release=https://github.com/mamba-org/micromamba-releases/releases/download/2.5.0-1

old=$(cat "$home/in-use" 2>/dev/null || true)

wait_for_excel() {
    pgrep -x "Microsoft Excel" >/dev/null || return 0
    echo "Save your work and quit Excel. This will then go on."
    while pgrep -x "Microsoft Excel" >/dev/null; do sleep 1; done
}

shortcut() {
    { echo '#!/bin/bash'; printf '%q ' exec "${@:2}"; echo; } >"$shortcuts/$1.command"
    chmod +x "$shortcuts/$1.command"
}

if [ "${1:-}" = --uninstall ]; then
    wait_for_excel
    [ -z "$old" ] || "$home/$old/bin/python" -I -m causal_excel uninstall
    rm -rf "$home" "$shortcuts"/*.command
    rmdir "$shortcuts" 2>/dev/null || true
    echo "Causal Engine has been removed."
    exit
fi

new=python-a
[ "$old" != python-a ] || new=python-b
python=$home/$new/bin/python
rm -rf "${home:?}/$new"
mkdir -p "$home"
trap 'rm -rf "${home:?}/$new"; echo "Causal Engine was not installed. Any earlier version is as it was."' EXIT

if ! micromamba=$(command -v micromamba); then
    micromamba=$home/micromamba
    chip=64 digest=dc7e924d87d4c4c28bfa09e54c1115779099140c411a2766a8e617d8be285501
    if [ "$(uname -m)" = arm64 ]; then
        chip=arm64 digest=1fb48de51d18d07b224ea2bf8d6b3b2e3262512affbcb7e8c0e3fe64b46f3e76
    fi
    curl --fail --silent --show-error --location --proto '=https' \
        --output "$micromamba" "$micromamba_release/micromamba-osx-$chip"
    echo "$digest  $micromamba" | shasum -a 256 --check >/dev/null
    chmod +x "$micromamba"
fi

echo "Fetching Python. This takes a few minutes."
# LightGBM and scikit-learn come from conda-forge, so that they share its one OpenMP library.
"$micromamba" create --yes --quiet --root-prefix "$home/cache" --prefix "$home/$new" \
    --override-channels --channel conda-forge python=3.12 pip "lightgbm>=4.6" "scikit-learn>=1.6"
"$python" -I -m pip install --quiet --no-warn-script-location "$project"
echo "The Causal Engine installer put this Python here." >"$home/$new/causal-excel-bundle.txt"

wait_for_excel
"$python" -I -m causal_excel.host.desktop adopt
trap - EXIT
echo "$new" >"$home/in-use"
rm -rf "$home/cache" ${old:+"$home/$old"}

mkdir -p "$shortcuts"
cp "$0" "$home/setup"
shortcut "Check Causal Engine" "$python" -I -m causal_excel.host.desktop check
shortcut "Open the templates" "$python" -I -m causal_excel.host.desktop templates
shortcut "Run a saved workbook" "$python" -I -m causal_excel.host.desktop run
shortcut "Uninstall Causal Engine" /bin/bash "$home/setup" --uninstall
echo "Done. Open Excel, go to the Causal Engine tab and press Self-test."
