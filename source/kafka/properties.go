package kafka

import (
	"slices"
	"strings"
)

// The client properties that are honoured.
const (
	keyServers        = "bootstrap.servers"
	keyClientID       = "client.id"
	keyGroup          = "group.id"
	keySession        = "session.timeout.ms"
	keyHeartbeat      = "heartbeat.interval.ms"
	keyRebalance      = "max.poll.interval.ms"
	keyReset          = "auto.offset.reset"
	keyIsolation      = "isolation.level"
	keyAPITimeout     = "default.api.timeout.ms"
	keyRequestTimeout = "request.timeout.ms"
	keyDialTimeout    = "socket.connection.setup.timeout.ms"
	keyFetchBytes     = "fetch.max.bytes"
	keyPartitionBytes = "max.partition.fetch.bytes"
	keyProtocol       = "security.protocol"
	keyMechanism      = "sasl.mechanism"
	keyJAAS           = "sasl.jaas.config"
	keyIdentification = "ssl.endpoint.identification.algorithm"
	keyTLSVersions    = "ssl.enabled.protocols"
	keyTrustLocation  = "ssl.truststore.location"
	keyTrustPassword  = "ssl.truststore.password"
	keyTrustPEM       = "ssl.truststore.certificates"
	keyStoreLocation  = "ssl.keystore.location"
	keyStorePassword  = "ssl.keystore.password"
	keyStoreKeyPEM    = "ssl.keystore.key"
	keyStoreChainPEM  = "ssl.keystore.certificate.chain"
	keyKeyPassword    = "ssl.key.password"
)

var honouredKeys = []string{
	keyServers, keyClientID, keyGroup, keyReset, keyIsolation, keyAPITimeout, keyRequestTimeout, keyDialTimeout, keyFetchBytes,
	keyPartitionBytes, keyProtocol, keyMechanism, keyJAAS, keyIdentification, keyTLSVersions, keyTrustLocation, keyTrustPassword,
	keyTrustPEM, keyStoreLocation, keyStorePassword, keyStoreKeyPEM, keyStoreChainPEM, keyKeyPassword, keySession, keyHeartbeat, keyRebalance,
}

// needlessKeys tune assignment, polling or the JVM, or state what is found out anyway, such as the type of a store.
var needlessKeys = strings.Fields(`
	allow.auto.create.topics auto.commit.interval.ms auto.include.jmx.reporter check.crcs client.dns.lookup client.rack
	connections.max.idle.ms enable.auto.commit enable.metrics.push exclude.internal.topics fetch.max.wait.ms fetch.min.bytes
	group.instance.id group.protocol group.remote.assignor key.deserializer
	max.poll.records metadata.max.age.ms metadata.recovery.strategy metric.reporters metrics.num.samples metrics.recording.level
	metrics.sample.window.ms partition.assignment.strategy receive.buffer.bytes reconnect.backoff.max.ms reconnect.backoff.ms
	retry.backoff.max.ms retry.backoff.ms sasl.kerberos.service.name security.providers send.buffer.bytes
	socket.connection.setup.timeout.max.ms ssl.keymanager.algorithm ssl.keystore.type ssl.protocol ssl.provider
	ssl.secure.random.implementation ssl.trustmanager.algorithm ssl.truststore.type value.deserializer`)

// Property says how a key of [Options.Client] is treated. One that is known but not honoured is not needed.
func Property(key string) (honoured, known bool) {
	honoured = slices.Contains(honouredKeys, key)
	return honoured, honoured || slices.Contains(needlessKeys, key)
}

// Properties returns the keys that [Property] knows, in order.
func Properties() []string {
	return slices.Sorted(slices.Values(slices.Concat(honouredKeys, needlessKeys)))
}
