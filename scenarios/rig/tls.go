package rig

import (
	"bytes"
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"net"
	"sync"
	"time"
)

// RequireTLS makes the link speak as a broker that requires TLS, with a fresh
// self-signed certificate, which it returns as PEM. The link ends the encryption
// itself, so that the history still shows what crosses it.
func (l *Link) RequireTLS() (certificate string) {
	key := must(ecdsa.GenerateKey(elliptic.P256(), rand.Reader))
	template := &x509.Certificate{
		Subject:   pkix.Name{CommonName: "seatcheck broker"},
		NotBefore: time.Now().Add(-time.Hour), NotAfter: time.Now().Add(24 * time.Hour),
		IPAddresses: []net.IP{net.IPv4(127, 0, 0, 1)}, DNSNames: []string{"localhost"},
		IsCA: true, BasicConstraintsValid: true,
		KeyUsage: x509.KeyUsageCertSign | x509.KeyUsageDigitalSignature,
	}
	der := must(x509.CreateCertificate(rand.Reader, template, template, &key.PublicKey, key))
	l.mu.Lock()
	defer l.mu.Unlock()
	l.tls = &tls.Config{Certificates: []tls.Certificate{{Certificate: [][]byte{der}, PrivateKey: key}}}
	return string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: der}))
}

// Trust has the seat trust a certificate, by the variables that Node, Bun, Go and OpenSSL read.
func (s *Seat) Trust(certificate string) {
	file := s.WriteFile("broker.pem", certificate)
	s.Env["NODE_EXTRA_CA_CERTS"], s.Env["SSL_CERT_FILE"] = file, file
}

// upgrading is the broker's side of a NATS connection with TLS: its first write,
// the INFO line, is in the clear, and all that follows is encrypted.
type upgrading struct {
	net.Conn
	secure *tls.Conn
	info   sync.Once
}

func upgrade(client net.Conn, config *tls.Config) net.Conn {
	return &upgrading{Conn: client, secure: tls.Server(client, config)}
}

func (u *upgrading) Read(data []byte) (int, error) { return u.secure.Read(data) }

func (u *upgrading) Write(data []byte) (int, error) {
	to, line := net.Conn(u.secure), data
	u.info.Do(func() { to, line = u.Conn, bytes.Replace(data, []byte("{"), []byte(`{"tls_required":true,`), 1) })
	_, err := to.Write(line)
	return len(data), err
}
