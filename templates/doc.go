// Package templates has settings for three usual loads. Each is a properties file in this
// folder, for a streamer job to include, and a function that is generated from that file.
package templates

//go:generate go test -run TestTheFunctionsMatchTheProperties -update
