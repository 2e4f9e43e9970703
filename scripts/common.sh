# Sourced by the scripts beside it. Moves to the checkout's root and puts its Deno first on PATH.
set -euo pipefail
cd "$(dirname "$(readlink -f "${BASH_SOURCE[0]}")")/.."
export PATH="$PWD/.tools/bin:$PATH" DENO_NO_UPDATE_CHECK=1

die() {
  printf '%s\n' "$@" >&2
  exit 2
}

# Answers --help with the comment at the top of the script.
if [[ ${1:-} == -h || ${1:-} == --help ]]; then
  sed -n '2,/^[^#]/s/^# \{0,1\}//p' "scripts/${0##*/}"
  exit
fi
