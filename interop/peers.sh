#!/bin/sh
# Installs the pinned peers that the interop tests and the benchmarks run against.
# Needs Go, Python 3, a Java 17 JDK, Maven, npm and micromamba.
# Running it again installs only what is missing.
set -eu

peers=${HUDI_PEERS:-$(cd "$(dirname "$0")/.." && pwd)/.cache/peers}
spark=3.5.10
packages="pyspark==$spark hudi==0.5.0 deltalake==1.8.0 pyarrow==27.0.0 duckdb==2.0.1"
releases="0.15.0 1.0.2 1.1.1"
bundle=hudi-spark3.5-bundle_2.12
minio=2025.01.20.14.49.07
gcs=v1.56.1
azurite=3.35.0
hadoop=3.4.1
kafka=4.4.0
postgresql=18.6
debezium=3.7.1.Final
moto=5.2.5

need() {
	command -v "$1" >/dev/null || { echo "$0: $1 is not installed" >&2; exit 1; }
}

# server NAME VERSION runs install_NAME on an empty folder, unless that version is there whole.
server() {
	[ -f "$1/.version-$2" ] && return
	rm -rf "$1"
	"install_$(echo "$1" | tr - _)" "$PWD/$1"
	touch "$1/.version-$2"
}

from_conda() {
	need micromamba
	micromamba create --quiet --yes --prefix "$1" --override-channels --channel conda-forge "$2"
}

# from_maven FOLDER GROUP:ARTIFACT:VERSION... copies jars and all that they need to run, except Hadoop, which PySpark has.
from_maven() {
	need mvn
	folder=$1
	shift
	mkdir "$folder"
	no_hadoop='<exclusions><exclusion><groupId>org.apache.hadoop</groupId><artifactId>*</artifactId></exclusion></exclusions>'
	{
		echo '<project><modelVersion>4.0.0</modelVersion><groupId>peers</groupId><artifactId>peers</artifactId><version>0</version><dependencies>'
		printf '%s\n' "$@" | while IFS=: read -r group artifact version; do
			echo "<dependency><groupId>$group</groupId><artifactId>$artifact</artifactId><version>$version</version>$no_hadoop</dependency>"
		done
		echo '</dependencies></project>'
	} >"$folder/pom.xml"
	mvn --quiet --batch-mode --file "$folder/pom.xml" dependency:copy-dependencies -DincludeScope=runtime "-DoutputDirectory=$folder"
}

install_minio() { from_conda "$1" "minio-server=$minio"; }
install_postgresql() { from_conda "$1" "postgresql=$postgresql"; }
install_kafka() { from_maven "$1" "org.apache.kafka:kafka_2.13:$kafka"; }
install_spark_kafka() { from_maven "$1" "org.apache.spark:spark-sql-kafka-0-10_2.12:$spark"; }

install_debezium() {
	from_maven "$1" "io.debezium:debezium-embedded:$debezium" "io.debezium:debezium-connector-postgres:$debezium" org.slf4j:slf4j-simple:1.7.36
}

install_gcs() {
	need go
	GOBIN=$1 go install "github.com/fsouza/fake-gcs-server@$gcs"
}

install_azurite() {
	need npm
	npm install --prefix "$1" --ignore-scripts --no-audit --no-fund --loglevel error "azurite@$azurite"
}

# moto[server] would bring the dependencies of every service.
install_moto() {
	python3 -m venv "$1"
	"$1/bin/python" -m pip install --quiet --disable-pip-version-check "moto[glue]==$moto" flask==3.1.3 flask-cors==6.1.0
}

install_hadoop() {
	for artifact in org.apache.hadoop:hadoop-client-api:$hadoop org.apache.hadoop:hadoop-client-runtime:$hadoop \
		org.apache.hadoop:hadoop-client-minicluster:$hadoop commons-logging:commons-logging:1.2 junit:junit:4.13.2 \
		org.slf4j:slf4j-api:1.7.36 org.slf4j:slf4j-simple:1.7.36; do
		copy_jar "$artifact" "$1"
	done
}

copy_jar() {
	need mvn
	mvn --quiet --batch-mode dependency:copy "-Dartifact=$1" "-DoutputDirectory=$2"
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
	# An interrupted copy must not pass for an installed jar.
	rm -rf incoming
	copy_jar "org.apache.hudi:$bundle:$release" "$PWD/incoming"
	mv "incoming/$jar" jars/
	rm -r incoming
done

server minio $minio
server azurite $azurite
server hadoop $hadoop
server gcs $gcs
server kafka $kafka
server spark-kafka $spark
server postgresql $postgresql
server debezium $debezium
server moto $moto

echo "The peers are in $PWD"
