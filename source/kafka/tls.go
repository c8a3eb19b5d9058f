package kafka

import (
	"cmp"
	"crypto/tls"
	"crypto/x509"
	"fmt"
	"os"
	"slices"
)

func (p *properties) tls() (*tls.Config, error) {
	config := &tls.Config{MinVersion: tls.VersionTLS12}
	if versions := p.list(keyTLSVersions); len(versions) > 0 {
		switch has12, has13 := slices.Contains(versions, "TLSv1.2"), slices.Contains(versions, "TLSv1.3"); {
		case !has12 && !has13:
			return nil, fmt.Errorf("%s must have TLSv1.2 or TLSv1.3", keyTLSVersions)
		case !has12:
			config.MinVersion = tls.VersionTLS13
		case !has13:
			config.MaxVersion = tls.VersionTLS12
		}
	}
	if data, name, err := p.store(keyTrustLocation, keyTrustPEM); err != nil {
		return nil, err
	} else if name != "" {
		if config.RootCAs, err = readTrustStore(data, p.text(keyTrustPassword)); err != nil {
			return nil, fmt.Errorf("%s: %w", name, err)
		}
	}
	if data, name, err := p.store(keyStoreLocation, keyStoreKeyPEM, keyStoreChainPEM); err != nil {
		return nil, err
	} else if name != "" {
		identity, err := readKeyStore(data, p.text(keyStorePassword), cmp.Or(p.text(keyKeyPassword), p.text(keyStorePassword)))
		if err != nil {
			return nil, fmt.Errorf("%s: %w", name, err)
		}
		config.Certificates = []tls.Certificate{identity}
	}
	if _, set := p.values[keyIdentification]; set && p.text(keyIdentification) == "" {
		// As in Java, this waives only the host name: the chain is still checked.
		config.InsecureSkipVerify, config.VerifyConnection = true, verifyChain(config.RootCAs)
	}
	return config, nil
}

// store returns a store from its file or from its inline properties, and the name of the one that was set, if any.
func (p *properties) store(location string, inline ...string) (data []byte, name string, err error) {
	for _, key := range inline {
		if text := p.text(key); text != "" {
			data, name = append(data, text+"\n"...), cmp.Or(name, key)
		}
	}
	switch path := p.text(location); {
	case path == "":
		return data, name, nil
	case name != "":
		return nil, "", fmt.Errorf("%s and %s cannot both be set", location, name)
	default:
		if data, err = os.ReadFile(path); err != nil {
			return nil, "", fmt.Errorf("%s: %w", location, err)
		}
		return data, location, nil
	}
}

func verifyChain(roots *x509.CertPool) func(tls.ConnectionState) error {
	return func(state tls.ConnectionState) error {
		chain := state.PeerCertificates // never empty in a client
		if _, err := chain[0].Verify(x509.VerifyOptions{Roots: roots, Intermediates: poolOf(chain[1:])}); err != nil {
			return &tls.CertificateVerificationError{UnverifiedCertificates: chain, Err: err}
		}
		return nil
	}
}

func poolOf(certificates []*x509.Certificate) *x509.CertPool {
	pool := x509.NewCertPool()
	for _, c := range certificates {
		pool.AddCert(c)
	}
	return pool
}
