package kafka

import (
	"bytes"
	"crypto/tls"
	"crypto/x509"
	"encoding/base64"
	"errors"
	"fmt"
	"regexp"
	"strings"

	"github.com/pavlo-v-chernykh/keystore-go/v4"
	"github.com/youmark/pkcs8"
	"software.sslmate.com/src/go-pkcs12"
)

var (
	jksMagic = []byte{0xfe, 0xed, 0xfe, 0xed}
	// pemBlock needs no line breaks, which package pem does: a properties file's continued lines lose theirs.
	pemBlock = regexp.MustCompile(`-----BEGIN ([A-Z0-9 ]+)-----([A-Za-z0-9+/=\s]*)-----END `)
)

// readTrustStore tells PEM, JKS and PKCS12 apart by their content, since Java too reads either binary form under either name.
func readTrustStore(data []byte, password string) (*x509.CertPool, error) {
	var der [][]byte
	var certificates []*x509.Certificate
	var err error
	switch {
	case bytes.HasPrefix(data, jksMagic):
		der, err = jksCertificates(data, password)
	case pemBlock.Match(data):
		der, _, err = readPEM(data)
	default:
		if certificates, err = pkcs12.DecodeTrustStore(data, password); err != nil {
			// One file often serves as both stores.
			if _, leaf, chain, chainErr := pkcs12.DecodeChain(data, password); chainErr == nil {
				certificates, err = append(chain, leaf), nil
			}
		}
	}
	if err == nil && der != nil {
		certificates, err = x509.ParseCertificates(bytes.Join(der, nil))
	}
	if err == nil && len(certificates) == 0 {
		err = errors.New("it has no certificate")
	}
	return poolOf(certificates), err
}

// readKeyStore returns the client's key and its chain of certificates.
func readKeyStore(data []byte, storePassword, keyPassword string) (identity tls.Certificate, err error) {
	switch {
	case bytes.HasPrefix(data, jksMagic):
		identity, err = jksIdentity(data, storePassword, keyPassword)
	case pemBlock.Match(data):
		identity, err = pemIdentity(data, keyPassword)
	default:
		identity, err = pkcs12Identity(data, storePassword)
	}
	if err == nil && (identity.PrivateKey == nil || len(identity.Certificate) == 0) {
		err = errors.New("a private key and its certificate are both needed")
	}
	return identity, err
}

func pkcs12Identity(data []byte, password string) (tls.Certificate, error) {
	key, leaf, chain, err := pkcs12.DecodeChain(data, password)
	if err != nil {
		return tls.Certificate{}, err
	}
	identity := tls.Certificate{PrivateKey: key, Certificate: [][]byte{leaf.Raw}}
	for _, c := range chain {
		identity.Certificate = append(identity.Certificate, c.Raw)
	}
	return identity, nil
}

func loadJKS(data []byte, password string) (keystore.KeyStore, error) {
	store := keystore.New(keystore.WithOrderedAliases(), keystore.WithCaseExactAliases())
	if err := store.Load(bytes.NewReader(data), []byte(password)); err != nil {
		return store, fmt.Errorf("the JKS store is damaged, or its password is wrong or missing: %w", err)
	}
	return store, nil
}

func jksCertificates(data []byte, password string) (der [][]byte, err error) {
	store, err := loadJKS(data, password)
	for _, alias := range store.Aliases() {
		if entry, err := store.GetTrustedCertificateEntry(alias); err == nil {
			der = append(der, entry.Certificate.Content)
		}
	}
	if password == "" && der != nil {
		return der, nil // as in Java, the password only checks the store's integrity
	}
	return der, err
}

func jksIdentity(data []byte, storePassword, keyPassword string) (identity tls.Certificate, err error) {
	store, err := loadJKS(data, storePassword)
	if err != nil {
		return identity, err
	}
	for _, alias := range store.Aliases() {
		if !store.IsPrivateKeyEntry(alias) {
			continue
		}
		entry, err := store.GetPrivateKeyEntry(alias, []byte(keyPassword))
		if err != nil {
			return identity, fmt.Errorf("check %s: %w", keyKeyPassword, err)
		}
		for _, c := range entry.CertificateChain {
			identity.Certificate = append(identity.Certificate, c.Content)
		}
		identity.PrivateKey, err = x509.ParsePKCS8PrivateKey(entry.PrivateKey)
		return identity, err
	}
	return identity, nil
}

type pemKey struct {
	kind string
	der  []byte
}

func readPEM(data []byte) (certificates [][]byte, key pemKey, err error) {
	for _, match := range pemBlock.FindAllStringSubmatch(string(data), -1) {
		der, err := base64.StdEncoding.DecodeString(strings.Join(strings.Fields(match[2]), ""))
		switch kind := match[1]; {
		case err != nil:
			return nil, key, fmt.Errorf("its %s: %w", kind, err)
		case kind == "CERTIFICATE":
			certificates = append(certificates, der)
		case strings.HasSuffix(kind, "PRIVATE KEY"):
			key = pemKey{kind, der}
		}
	}
	return certificates, key, nil
}

func pemIdentity(data []byte, password string) (identity tls.Certificate, err error) {
	var key pemKey
	identity.Certificate, key, err = readPEM(data)
	switch key.kind {
	case "PRIVATE KEY":
		identity.PrivateKey, err = x509.ParsePKCS8PrivateKey(key.der)
	case "RSA PRIVATE KEY":
		identity.PrivateKey, err = x509.ParsePKCS1PrivateKey(key.der)
	case "EC PRIVATE KEY":
		identity.PrivateKey, err = x509.ParseECPrivateKey(key.der)
	case "ENCRYPTED PRIVATE KEY":
		if identity.PrivateKey, err = pkcs8.ParsePKCS8PrivateKey(key.der, []byte(password)); err != nil {
			err = fmt.Errorf("the key must be encrypted with PBES2 under %s: %w", keyKeyPassword, err)
		}
	}
	return identity, err
}
