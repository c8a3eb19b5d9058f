#!/bin/sh
# Installs PostgreSQL and an embedded Debezium into the folder given. peers.sh calls it.
set -eu

postgresql=18.6
debezium=3.7.1.Final

install_postgresql() {
	micromamba create --quiet --yes --prefix "$1" --override-channels --channel conda-forge "postgresql=$postgresql"
}

install_debezium() {
	mkdir "$1"
	cat >"$1/pom.xml" <<-POM
		<project>
			<modelVersion>4.0.0</modelVersion>
			<groupId>interop</groupId><artifactId>debezium</artifactId><version>1</version>
			<dependencies>
				<dependency><groupId>io.debezium</groupId><artifactId>debezium-embedded</artifactId><version>$debezium</version></dependency>
				<dependency><groupId>io.debezium</groupId><artifactId>debezium-connector-postgres</artifactId><version>$debezium</version></dependency>
				<dependency><groupId>org.slf4j</groupId><artifactId>slf4j-simple</artifactId><version>1.7.36</version></dependency>
			</dependencies>
		</project>
	POM
	mvn --quiet --batch-mode --file "$1/pom.xml" dependency:copy-dependencies -DincludeScope=runtime "-DoutputDirectory=$1"
}

mkdir -p "$1"
cd "$1"
# Each goes into an empty folder, unless that version is there whole.
for peer in postgresql:$postgresql debezium:$debezium; do
	name=${peer%:*} marker=${peer%:*}/.version-${peer#*:}
	[ -f "$marker" ] && continue
	rm -rf "$name"
	"install_$name" "$PWD/$name"
	touch "$marker"
done
