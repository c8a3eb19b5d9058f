#!/bin/sh
# Installs a Kafka broker, and Spark's Kafka source, into the folder given. peers.sh calls it.
set -eu

kafka=4.4.0
spark=3.5.10

# jars FOLDER GROUP ARTIFACT VERSION copies an artifact and all that it needs to run, unless that version is there whole.
jars() {
	[ -f "$1/.version-$4" ] && return
	rm -rf "$1"
	mkdir -p "$1"
	cat >"$1/pom.xml" <<-POM
		<project>
		<modelVersion>4.0.0</modelVersion><groupId>peers</groupId><artifactId>peers</artifactId><version>0</version>
		<dependencies><dependency><groupId>$2</groupId><artifactId>$3</artifactId><version>$4</version>${5:-}</dependency></dependencies>
		</project>
	POM
	mvn --quiet --batch-mode --file "$1/pom.xml" dependency:copy-dependencies -DincludeScope=runtime "-DoutputDirectory=$1"
	touch "$1/.version-$4"
}

peers=$(cd "$1" && pwd)
jars "$peers/kafka" org.apache.kafka kafka_2.13 $kafka
# PySpark has Hadoop already.
jars "$peers/spark-kafka" org.apache.spark spark-sql-kafka-0-10_2.12 $spark \
	'<exclusions><exclusion><groupId>org.apache.hadoop</groupId><artifactId>*</artifactId></exclusion></exclusions>'
