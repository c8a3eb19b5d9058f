#!/bin/sh
# Installs the pinned peers that the interop tests and the benchmarks run against.
# Needs Python 3, Java 17 and Maven. Running it again installs only what is missing.
set -eu

peers=${HUDI_PEERS:-$(cd "$(dirname "$0")/.." && pwd)/.cache/peers}
packages="pyspark==3.5.10 hudi==0.5.0 deltalake==1.8.0 pyarrow==27.0.0 duckdb==2.0.1"
releases="0.15.0 1.0.2 1.1.1"
bundle=hudi-spark3.5-bundle_2.12

need() {
	command -v "$1" >/dev/null || { echo "$0: $1 is not installed" >&2; exit 1; }
}

need java
mkdir -p "$peers/jars"
cd "$peers"

if [ ! -x venv/bin/pip ]; then
	need python3
	python3 -m venv venv
fi
# shellcheck disable=SC2086 # one argument for each package
venv/bin/python -m pip install --quiet --disable-pip-version-check $packages

for release in $releases; do
	jar=$bundle-$release.jar
	[ -f "jars/$jar" ] && continue
	need mvn
	# An interrupted copy must not pass for an installed jar.
	rm -rf incoming
	mvn --quiet --batch-mode dependency:copy "-Dartifact=org.apache.hudi:$bundle:$release" "-DoutputDirectory=$PWD/incoming"
	mv "incoming/$jar" jars/
	rm -r incoming
done

echo "The peers are in $PWD"
