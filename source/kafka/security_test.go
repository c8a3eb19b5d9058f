package kafka

import (
	"bytes"
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"errors"
	"maps"
	"net"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/pavlo-v-chernykh/keystore-go/v4"
	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/youmark/pkcs8"
	"software.sslmate.com/src/go-pkcs12"

	"github.com/hudi-go/hudi/internal/testkit"
	"github.com/hudi-go/hudi/source"
)

const password = `hunter2 "; \`

func jaas(password string) string {
	return `org.apache.kafka.common.security.plain.PlainLoginModule required username='me' password="` + strings.NewReplacer(`\`, `\\`, `"`, `\"`).Replace(password) + `";`
}

// fails checks that a source cannot be opened, and that the error keeps the password.
func fails(t *testing.T, f *fake, client map[string]string, part string) error {
	t.Helper()
	_, err := f.tryOpen(Options{Client: client})
	if mentions(t, err, part); err == nil || strings.Contains(err.Error(), "hunter2") {
		t.Errorf("got %v", err)
	}
	return err
}

func TestSASL(t *testing.T) {
	for _, mechanism := range []string{"PLAIN", "SCRAM-SHA-256", "SCRAM-SHA-512"} {
		f := newFake(t, 1, kfake.EnableSASL(), kfake.Superuser(mechanism, "me", password))
		client := map[string]string{keyProtocol: "SASL_PLAINTEXT", keyMechanism: mechanism, keyJAAS: jaas(password)}
		expect(t, f.open(Options{Client: client}), source.Request{}, "", "t,0:0")

		client[keyAPITimeout] = "200"
		for text, part := range map[string]string{jaas("hunter2"): "kafka topic t", `M required password="hunter2`: "must have the form", `M required password=hunter2;`: "username"} {
			client[keyJAAS] = text
			_ = fails(t, f, client, part)
		}
		client[keyMechanism] = "GSSAPI"
		_ = fails(t, f, client, "SCRAM-SHA-512")
	}
}

func FuzzJAAS(f *testing.F) {
	for _, seed := range []string{password, "", jaas("x"), "M required a=b c = 'd' ;", "M required a=", "M required; N required;"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		if _, err := parseJAAS(text); err != nil && !errors.Is(err, errJAAS) {
			t.Errorf("the error %q may quote a secret", err)
		}
		if options, err := parseJAAS(jaas(text)); err != nil || options["password"] != text || options["username"] != "me" {
			t.Errorf("%q gives %q, %v", text, options, err)
		}
	})
}

// identity is a key with a certificate that it has signed itself.
type identity struct {
	key  *ecdsa.PrivateKey
	cert *x509.Certificate
}

func newIdentity(addresses ...net.IP) identity {
	key := testkit.Must(ecdsa.GenerateKey(elliptic.P256(), rand.Reader))
	template := &x509.Certificate{IPAddresses: addresses, DNSNames: []string{"broker.invalid"}, NotAfter: time.Now().Add(time.Hour)}
	return identity{key, testkit.Must(x509.ParseCertificate(testkit.Must(x509.CreateCertificate(rand.Reader, template, template, key.Public(), key))))}
}

func (id identity) serve(t *testing.T, config *tls.Config, options ...kfake.Opt) *fake {
	config.Certificates = []tls.Certificate{{Certificate: [][]byte{id.cert.Raw}, PrivateKey: id.key}}
	return newFake(t, 1, append(options, kfake.TLS(config))...)
}

func pemOf(kind string, der []byte) string {
	return string(pem.EncodeToMemory(&pem.Block{Type: kind, Bytes: der}))
}

func TestMutualTLSWithEachKindOfStore(t *testing.T) {
	broker, me := newIdentity(net.IPv4(127, 0, 0, 1)), newIdentity()
	f := broker.serve(t, &tls.Config{ClientAuth: tls.RequireAndVerifyClientCert, ClientCAs: poolOf([]*x509.Certificate{me.cert})})
	file := func(data []byte) string {
		path := filepath.Join(t.TempDir(), "store")
		testkit.Must(0, os.WriteFile(path, data, 0o600))
		return path
	}
	plainKey := testkit.Must(x509.MarshalPKCS8PrivateKey(me.key))
	trusted, chain := pemOf("CERTIFICATE", broker.cert.Raw), pemOf("CERTIFICATE", me.cert.Raw)
	var jks bytes.Buffer
	store := keystore.New()
	testkit.Must(0, errors.Join(
		store.SetTrustedCertificateEntry("ca", keystore.TrustedCertificateEntry{Certificate: keystore.Certificate{Type: "X509", Content: broker.cert.Raw}}),
		store.SetPrivateKeyEntry("me", keystore.PrivateKeyEntry{PrivateKey: plainKey, CertificateChain: []keystore.Certificate{{Type: "X509", Content: me.cert.Raw}}}, []byte("key-"+password)),
		store.Store(&jks, []byte(password))))

	for name, client := range map[string]map[string]string{
		"PEM files": {keyTrustLocation: file([]byte(trusted)), keyStoreLocation: file([]byte(pemOf("PRIVATE KEY", plainKey) + chain)), keyTLSVersions: "TLSv1.2"},
		"PEM on one line": {
			keyTrustPEM: strings.ReplaceAll(trusted, "\n", " "), keyStoreChainPEM: strings.ReplaceAll(chain, "\n", ""), keyKeyPassword: password,
			keyStoreKeyPEM: pemOf("ENCRYPTED PRIVATE KEY", testkit.Must(pkcs8.MarshalPrivateKey(me.key, []byte(password), nil))),
		},
		"JKS":                        {keyTrustLocation: file(jks.Bytes()), keyTrustPassword: password, keyStoreLocation: file(jks.Bytes()), keyStorePassword: password, keyKeyPassword: "key-" + password},
		"JKS with no trust password": {keyTrustLocation: file(jks.Bytes()), keyStoreKeyPEM: pemOf("PRIVATE KEY", plainKey), keyStoreChainPEM: chain},
		"PKCS12": {
			keyTrustLocation: file(testkit.Must(pkcs12.Modern.EncodeTrustStore([]*x509.Certificate{broker.cert}, password))), keyTrustPassword: password,
			keyStoreLocation: file(testkit.Must(pkcs12.Modern.Encode(me.key, me.cert, nil, password))), keyStorePassword: password,
		},
	} {
		t.Run(name, func(t *testing.T) {
			client[keyProtocol] = "SSL"
			expect(t, f.open(Options{Client: client}), source.Request{}, "", "t,0:0")
			for key := range client {
				if strings.HasSuffix(key, "password") {
					wrong := maps.Clone(client)
					wrong[key] = "hunter2-wrong"
					_ = fails(t, f, wrong, "ssl.")
				}
			}
		})
	}
}

func TestWaivingTheHostNameStillChecksTheChain(t *testing.T) {
	broker := newIdentity()
	f := broker.serve(t, &tls.Config{}, kfake.EnableSASL(), kfake.Superuser("PLAIN", "me", password))
	client := map[string]string{keyProtocol: "SASL_SSL", keyMechanism: "PLAIN", keyJAAS: jaas(password), keyTrustPEM: pemOf("CERTIFICATE", broker.cert.Raw)}
	wrongName := fails(t, f, client, "127.0.0.1")
	client[keyIdentification] = ""
	expect(t, f.open(Options{Client: client}), source.Request{}, "", "t,0:0")
	client[keyTrustPEM] = pemOf("CERTIFICATE", newIdentity().cert.Raw)
	if err := errors.Join(wrongName, fails(t, f, client, "unknown authority")); errors.Is(err, source.ErrUnavailable) {
		t.Errorf("a certificate's fault is taken to be passing: %v", err)
	}
}
