#!/usr/bin/env bash
# Rebuilds what a preset ships. docs/models.md lists the data and its layout.
#
#   hack/train-preset.sh DATA PRESET OUT [STAGE...]
#
# The stages are names, reading and ranking; the default is all. The model is
# written to OUT and copied into the source tree. FROM may name a model folder
# to go on from, and BASE an index of DATA/kb that saves encoding it again.
set -euo pipefail
(($# >= 3)) || { sed -n '2,/^# to go/s/^# \{0,1\}//p' "$0" >&2; exit 2; }
data=$1 preset=$2 out=$3
shift 3
(($#)) || set -- names reading ranking
root=$(realpath "$(dirname "$0")/..")
split=$(mktemp -d)
trap 'rm -r "$split"' EXIT
mkdir "$split"/{pairs,names,train,dev}

# A fifth of the name pairs is kept from the name encoder, for the ranker to meet unseen.
for file in "$data"/xel/*.train.tsv.gz; do
  zcat "$file" | awk -F '\t' -v into="$split" -v name="$(basename "$file" .train.tsv.gz).tsv" \
    '{print > (into (substr($2, 2) % 5 ? "/pairs/" : "/names/") name)}'
done
# These two have no train file, so half of their dev file stands in.
for set in newseye.de newseye.fr; do
  zcat "$data/docs/$set.dev.jsonl.gz" | awk -v into="$split" -v name="$set.jsonl" '{print > (into (NR % 2 ? "/train/" : "/dev/") name)}'
done

# base costs four times as much to train, and ships from a sample: about this many lines of each file.
declare -A most=()
[[ $preset != base ]] || most=([--spans]=700 [--linked]=400 [--dev]=150)

args=()
add() {
  local flag=$1 file sample
  for file in "${@:2}"; do
    if [[ -f $file && -n ${most[$flag]:-} ]]; then
      sample=$split/${flag#--}-$(basename "$file" .gz)
      zcat "$file" | awk -v most="${most[$flag]}" -v lines="$(zcat "$file" | wc -l)" 'NR * most % lines < most' >"$sample"
      file=$sample
    fi
    args+=("$flag" "$file")
  done
}
# Only sets that allow commercial use are named here.
for stage in "$@"; do
  case $stage in
    names) add --pairs "$split/pairs" ;;
    reading) add --spans "$data"/spans/*.train.jsonl.gz "$data"/docs/{ajmc,fullstack,newseye,wikifair}.*.train.jsonl.gz "$split/train" ;;
    ranking)
      add --linked "$data"/docs/{ajmc,fullstack,gum,mintaka,newseye,wiki,wikifair}.*.train.jsonl.gz "$data"/docs/xct.*.dev.jsonl.gz "$split/train"
      add --dev "$data"/spans/*.dev.jsonl.gz "$data"/docs/{ajmc,fullstack,wikifair}.*.dev.jsonl.gz "$data/docs/newseye.sv.dev.jsonl.gz" "$split/dev"
      add --names "$split/names"
      ;;
    *) echo "There is no stage $stage; choose names, reading or ranking." >&2; exit 2 ;;
  esac
done
"${LINKFLEET:-$root/bin/linkfleet}" train --model "${FROM:-$preset}" --kb "$data/kb" --base "${BASE:-}" --out "$out" "${args[@]}"

cp "$out"/{model.json,heads.safetensors} "$root/internal/model/shipped/$preset/"
if [[ " $* " == *" names "* ]]; then cp "$out/names.safetensors" "$root/internal/names/encoder.safetensors"; fi
